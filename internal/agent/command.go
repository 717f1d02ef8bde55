package agent

import (
	"slices"
	"strings"
)

// The placeholders of a command.
const (
	modelPlaceholder  = "{model}"
	effortPlaceholder = "{effort}"
	promptPlaceholder = "{prompt_file}"
	mcpPlaceholder    = "{mcp_config}"
)

var placeholders = []string{modelPlaceholder, effortPlaceholder, promptPlaceholder, mcpPlaceholder}

// A command is a program and its arguments, which may hold placeholders.
type command []string

func (c command) takes(placeholder string) bool {
	return slices.ContainsFunc(c[1:], func(arg string) bool { return strings.Contains(arg, placeholder) })
}

// fill puts values in place of the placeholders. An option whose value is empty
// is left out, spelt "--model {model}", "--model={model}" or "-c model={model}".
func (c command) fill(values map[string]string) []string {
	var pairs []string
	for _, placeholder := range placeholders {
		pairs = append(pairs, placeholder, values[placeholder])
	}
	replacer := strings.NewReplacer(pairs...)
	isOption := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	isEmpty := func(arg string) bool {
		value := arg[strings.LastIndexByte(arg, '=')+1:]
		return slices.Contains(placeholders, value) && values[value] == ""
	}
	args := []string{c[0]}
	for i := 1; i < len(c); i++ {
		takesNext := isOption(c[i]) && !strings.Contains(c[i], "=") && i+1 < len(c) && !isOption(c[i+1])
		lacksValue := takesNext && isEmpty(c[i+1])
		if !lacksValue && !isEmpty(c[i]) {
			args = append(args, replacer.Replace(c[i]))
		}
	}
	return args
}
