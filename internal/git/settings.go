package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// setting is one value of git's configuration.
type setting struct {
	// scope is system, global, local, worktree or command.
	scope string
	key   string
	value string
}

// settings is the configuration that is in force in a working tree, with what
// it includes, weakest first.
type settings []setting

func (r *Repo) settings(ctx context.Context) (settings, error) {
	out, err := r.exec(ctx, command{args: []string{"config", "--list", "--show-scope", "-z"}, hooks: true})
	if err != nil {
		return nil, err
	}
	var all settings
	for pair := range slices.Chunk(fields(out), 2) {
		key, value, valued := strings.Cut(pair[1], "\n")
		if !valued {
			value = "true"
		}
		all = append(all, setting{scope: pair[0], key: key, value: value})
	}
	return all, nil
}

func (s settings) where(keep func(setting) bool) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool { return !keep(one) })
}

// get returns the value of a key that counts, or "".
func (s settings) get(key string) string {
	for _, one := range slices.Backward(s) {
		if one.key == key {
			return one.value
		}
	}
	return ""
}

var configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// file returns the settings as a configuration file.
func (s settings) file() []byte {
	var file []byte
	for _, one := range s {
		section, name, _ := strings.Cut(one.key, ".")
		if dot := strings.LastIndex(name, "."); dot >= 0 {
			section, name = fmt.Sprintf(`%s "%s"`, section, configEscapes.Replace(name[:dot])), name[dot+1:]
		}
		file = fmt.Appendf(file, "[%s]\n\t%s = \"%s\"\n", section, name, configEscapes.Replace(one.value))
	}
	return file
}
