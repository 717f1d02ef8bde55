package agent

import (
	"cmp"
	"time"
)

func opencodeProfile() profile {
	return profile{
		name:   "opencode",
		format: "opencode",
		// Without a title OpenCode pays a model to make one up.
		command: command{
			"opencode", "run", "--auto", "--title", "ralph", "--format", "json",
			"-m", modelPlaceholder, "--variant", effortPlaceholder,
		},
		notices: approvalsOff("opencode"),
		install: "install it with `npm install -g opencode-ai`",
		login:   "run `opencode auth login`",
		state:   func(env environment) state { return state{needed: env.xdg("opencode")} },
		prepare: func(l *launch, req Request) error {
			l.args = append(l.args, "--dir", req.Dir)
			return nil
		},
	}
}

type opencodeEvent struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionID"`
	Part      struct {
		Text  string `json:"text"`
		Tool  string `json:"tool"`
		State struct {
			Input toolInput `json:"input"`
		} `json:"state"`
		Reason string   `json:"reason"`
		Cost   *float64 `json:"cost"`
		Tokens struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message    string `json:"message"`
			StatusCode int    `json:"statusCode"`
		} `json:"data"`
	} `json:"error"`
}

type opencodeDecoder struct{ answered bool }

func (d *opencodeDecoder) decode(t *transcript, line []byte) {
	// OpenCode reports a tool call only once it is over, so a whole step counts as one.
	const step = "step"
	e, ok := parse[opencodeEvent](line)
	if !ok {
		return
	}
	t.session = cmp.Or(t.session, e.SessionID)
	switch e.Type {
	case "step_start":
		d.answered = true
		t.active()
		t.beginTool(step)
	case "text":
		t.say(e.Part.Text)
	case "tool_use":
		t.callTool(step, e.Part.Tool, e.Part.State.Input.summary())
	case "step_finish":
		n := e.Part.Tokens
		t.usage = t.usage.Add(Usage{
			Input: n.Input, CacheRead: n.Cache.Read, CacheWrite: n.Cache.Write, Output: n.Output + n.Reasoning,
			CostUSD: e.Part.Cost,
		})
		t.endTool(step)
		// A summary made to compact the context ends with "stop" too, so only the exit ends the turn.
		t.mayEnd = e.Part.Reason == "stop"
	case "error":
		f := classify(cmp.Or(e.Error.Data.Message, e.Error.Name), e.Error.Data.StatusCode, time.Now())
		switch {
		case e.Error.Name == "ProviderAuthError":
			f.cause = causeLogin
		case e.Error.Name == "UnknownError" && !d.answered: // all it says of a model that it does not know
			f.cause = cmp.Or(f.cause, causeModel)
		}
		if e.Error.Name == "ContextOverflowError" { // it compacts and goes on if it can
			f.cause = causeOverflow
			t.failUnlessResumed(f)
			return
		}
		t.fail(f)
	}
}
