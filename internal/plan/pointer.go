package plan

import "fmt"

// Pointer is an error about a plan, of which one of Ralph's commands tells more. Its text
// leaves the command out, since how that is spelled depends on where the user is.
type Pointer struct {
	Err error
	// Verb names the command, and Tells is what it does, such as "lists the ids".
	Verb, Tells string
}

func (p *Pointer) Error() string { return p.Err.Error() }

func (p *Pointer) Unwrap() error { return p.Err }

// NoTask returns the error for an id that the plan lacks.
func (p *Plan) NoTask(id string) error {
	return &Pointer{Err: fmt.Errorf("%s has no task %q", p.Path, id), Verb: "status", Tells: "lists the ids"}
}
