package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// acpChoices are what to set in a session before the prompt. Empty ones are left alone.
type acpChoices struct {
	model  string
	effort Effort
}

// An acpSession is what an agent says can be chosen in a new session.
type acpSession struct {
	ID      acp.SessionId `json:"sessionId"`
	Options []acpOption   `json:"configOptions"`
	// Models is the older way to offer them.
	Models *struct {
		Current string `json:"currentModelId"`
	} `json:"models"`
}

// An acpOption is a setting of a session. Its id is the agent's own; its
// category says what it is for.
type acpOption struct {
	ID       acp.SessionConfigId `json:"id"`
	Category string              `json:"category"`
	Current  string              `json:"currentValue"`
	Values   []acpValue          `json:"options"`
}

// An acpValue is a value of an option, or a group of them.
type acpValue struct {
	Value, Name string
	Group       []acpValue `json:"options"`
}

func (o acpOption) values() (values []acpValue) {
	for _, v := range o.Values {
		values = append(append(values, v), v.Group...)
	}
	return values
}

// option returns the setting for a purpose. Several may share a category, as a
// provider and its model do, and an agent need not give one.
func (s *acpSession) option(category string) (acpOption, bool) {
	i := slices.IndexFunc(s.Options, func(o acpOption) bool { return string(o.ID) == category })
	if i < 0 {
		i = slices.IndexFunc(s.Options, func(o acpOption) bool { return o.Category == category })
	}
	if i < 0 {
		return acpOption{}, false
	}
	return s.Options[i], true
}

// chooseModel takes a model's id, or the name that the agent shows for it.
func (s *acpSession) chooseModel(ctx context.Context, conn *acp.Connection, model string) error {
	option, offered := s.option("model")
	switch {
	case model == "":
		return nil
	case offered:
		var named string
		for _, v := range option.values() {
			if v.Value == model || named == "" && strings.EqualFold(v.Name, model) {
				named = v.Value
			}
		}
		return s.set(ctx, conn, option, cmp.Or(named, model))
	case s.Models != nil && s.Models.Current != model:
		choice := map[string]string{"sessionId": string(s.ID), "modelId": model}
		_, err := acp.SendRequest[json.RawMessage](conn, ctx, "session/set_model", choice)
		return err
	}
	return nil
}

func (s *acpSession) chooseEffort(ctx context.Context, conn *acp.Connection, effort Effort) error {
	option, _ := s.option("thought_level")
	offered := []Effort{}
	for _, v := range option.values() {
		offered = append(offered, Effort(v.Value))
	}
	if effort = effort.within(offered); effort == "" {
		return nil
	}
	return s.set(ctx, conn, option, string(effort))
}

// set changes an option, and takes in the others, which may depend on it.
func (s *acpSession) set(ctx context.Context, conn *acp.Connection, option acpOption, value string) error {
	if option.Current == value {
		return nil
	}
	choice := acp.SetSessionConfigOptionValueId{
		SessionId: s.ID, ConfigId: option.ID, Value: acp.SessionConfigValueId(value),
	}
	reply, err := acp.SendRequest[json.RawMessage](conn, ctx, acp.AgentMethodSessionSetConfigOption, choice)
	if changed, _ := parse[acpSession](reply); len(changed.Options) > 0 {
		s.Options = changed.Options
	}
	return err
}
