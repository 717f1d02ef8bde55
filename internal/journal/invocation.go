package journal

// Invocation is how the user asked for a run, kept so that a view can word the
// command that goes on from it. It is zero in a call of the manual loop.
type Invocation struct {
	// Program is the binary's name.
	Program string `json:"program,omitempty"`
	// PlanFlag is the flag that named the plan, if one did.
	PlanFlag string `json:"plan_flag,omitempty"`
	// Flags are the others that bear on the work, a repeated one once per value.
	Flags []Flag `json:"flags,omitempty"`
}

// Flag is a flag as it was given, under its long name.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Switch is set for a flag that is on by its name alone.
	Switch bool `json:"switch,omitempty"`
	// Path is set when Value is a path from the repository's root.
	Path bool `json:"path,omitempty"`
	// Selects is set for a flag that limits the run to some of the tasks.
	Selects bool `json:"selects,omitempty"`
}
