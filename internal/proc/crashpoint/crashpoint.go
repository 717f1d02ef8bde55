// Package crashpoint marks the moments at which Ralph changes something that
// outlasts it, so that a test can kill it at each one. The shipped program has
// no way to set Hook.
package crashpoint

// Hook is called, unless it is nil, at every point: "before", "during" or "after"
// an action on an object. It must be set before anything else runs.
var Hook func(when, action, object string)

// Around marks the point before an action, and returns the mark of the point
// after it, to be deferred.
func Around(action, object string) (after func()) {
	if Hook == nil {
		return func() {}
	}
	Hook("before", action, object)
	return func() { Hook("after", action, object) }
}

// During marks a point at which an action is half done.
func During(action, object string) {
	if Hook != nil {
		Hook("during", action, object)
	}
}
