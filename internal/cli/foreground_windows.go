package cli

// inForeground reports whether Ralph may read its terminal. Windows has no
// background jobs that share one.
func inForeground() bool { return true }
