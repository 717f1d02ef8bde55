package cli

import (
	"ralph/internal/flow/classic"
	"ralph/internal/flow/handoff"
	"ralph/internal/flow/rdd"
	"ralph/internal/flow/sdd"
	"ralph/internal/flow/team"
	"ralph/internal/project"
)

// allFlows returns a new value of every flow.
func allFlows() project.Flows {
	return project.Flows{
		classic.Flow{},
		team.Flow{},
		&sdd.Flow{},
		&rdd.Flow{},
		handoff.Flow{},
	}
}
