package config

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"

	"ralph/internal/agent"
	"ralph/internal/check"
)

func as[V any](v value, want string) (V, error) {
	data, ok := v.data.(V)
	if !ok {
		return data, v.mismatch(want)
	}
	return data, nil
}

func text(v value) (string, error) { return as[string](v, "text in quotes") }

func boolean(v value) (bool, error) { return as[bool](v, "true or false, without quotes") }

func integer[N int | int64](v value) (N, error) {
	n, err := as[int64](v, "a whole number, without quotes")
	return N(n), err
}

func number(v value) (float64, error) {
	if n, ok := v.data.(int64); ok {
		return float64(n), nil
	}
	return as[float64](v, "a number such as 25 or 7.5, without quotes")
}

func duration(v value) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(fmt.Sprint(v.data), " ", ""))
	if err != nil {
		return 0, v.mismatch(`a duration with its unit, in quotes: "90s", "15m" or "1h30m"`)
	}
	return d, nil
}

func optional[V any](convert func(value) (V, error)) func(value) (*V, error) {
	return func(v value) (*V, error) {
		data, err := convert(v)
		return &data, err
	}
}

func onOrOff(v value) (Switch, error) {
	on, err := boolean(v)
	return Turned(on), err
}

// listOf converts a list item by item. An empty list is not nil.
func listOf[V any](convert func(value) (V, error)) func(value) ([]V, error) {
	return func(v value) ([]V, error) {
		items, err := as[[]any](v, `a list in brackets, such as ["a", "b"]`)
		list, errs := make([]V, len(items)), []error{err}
		for i, item := range items {
			list[i], err = convert(v.child(itemName(v.name, i), item))
			errs = append(errs, err)
		}
		return list, errors.Join(errs...)
	}
}

func oneCheck(v value) (check.Check, error) {
	if run, ok := v.data.(string); ok {
		return check.Check{Run: run}, nil
	}
	if _, ok := v.keys(); !ok {
		return check.Check{}, v.mismatch(`a command in quotes, or a table such as { name = "e2e", run = "make e2e" }`)
	}
	var c check.Check
	err := checkKeys.read(&c, v)
	return c, err
}

// commandLine takes a list of arguments, or one string split as a shell would.
func commandLine(v value) ([]string, error) {
	line, ok := v.data.(string)
	if !ok {
		return listOf(text)(v)
	}
	if runtime.GOOS == "windows" && strings.Contains(line, `\`) {
		return nil, v.errorf(`splitting it would drop its backslashes; write it as a list: ['C:\bin\agent.exe', '--flag']`)
	}
	words, err := shell.Fields(line, nil)
	if err != nil {
		return nil, v.errorf(`not a single command (%w); for a shell script write ["sh", "-c", "..."]`, err)
	}
	return words, nil
}

// readAgents lays each [agents.NAME] over what an earlier file said of NAME.
func readAgents(c *Config, v value) error {
	if c.Agents == nil {
		c.Agents = map[string]agent.Spec{}
	}
	return v.each(
		`tables written [agents.NAME]; to choose an agent write agent = "NAME"`,
		func(name string, entry value) error {
			if _, ok := entry.keys(); !ok {
				return entry.errorf("an agent's keys go under [agents.NAME], with a name of your choice")
			}
			spec := c.Agents[name]
			err := agentKeys.read(&spec, entry)
			c.Agents[name] = spec
			return err
		},
	)
}
