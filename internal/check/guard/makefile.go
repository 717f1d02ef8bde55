package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

func isMakefile(name string) bool {
	return slices.Contains([]string{"Makefile", "makefile", "GNUmakefile"}, path.Base(name)) || path.Ext(name) == ".mk"
}

var (
	makeAssignment = lazy.Compile(`^((?:(?:export|override) +)*)([\w.-]+)\s*(?:[:+?!]|::)?=`)
	makeRule       = lazy.Compile(`^([^:=#]+?)\s*::?([^;]*);?(.*)`)
	makeVariable   = lazy.Compile(`\$\$|\$[({][\w.-]+[)}]`)
	makeReference  = lazy.Compile(`\$[({]([\w.-]+)`)
)

// everyRecipe names the definitions that bear on all targets.
var everyRecipe = []string{"$SHELL", "$.SHELLFLAGS", "$MAKEFLAGS", ".IGNORE", ".ONESHELL", "export"}

// A makefile maps each target, and each variable as $NAME, to its definition.
type makefile struct {
	goal        string // the default target
	includes    []string
	definitions map[string]*definition
}

type definition struct {
	lines    []string
	needs    []string // targets and variables
	commands []string
}

func parseMakefile(text string) makefile {
	m := makefile{definitions: map[string]*definition{}}
	var targets []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(strings.TrimRight(line, "\n"), " #")
		if len(statements(line)) == 0 {
			continue
		}
		assignment, rule := makeAssignment().FindStringSubmatch(line), makeRule().FindStringSubmatch(line)
		switch {
		case line[0] == '\t':
			m.define(targets, line, nil, line)
		case assignment != nil:
			m.define([]string{"$" + assignment[2]}, line, nil, line[len(assignment[0]):])
			if strings.Contains(assignment[1], "export") {
				m.define([]string{"export"}, line, nil, "")
			}
		case strings.HasPrefix(strings.TrimPrefix(line, "-"), "include "):
			m.includes = append(m.includes, strings.Fields(line)[1:]...)
		case rule != nil:
			targets = strings.Fields(rule[1])
			m.define(targets, line, strings.Fields(rule[2]), rule[3])
			if m.goal == "" && len(targets) > 0 && targets[0][0] != '.' {
				m.goal = targets[0]
			}
		case strings.HasPrefix(line, "if"): // a conditional inside a recipe
			m.define(targets, line, nil, "")
		}
	}
	return m
}

func (m makefile) define(names []string, line string, needs []string, command string) {
	for _, reference := range makeReference().FindAllStringSubmatch(line, -1) {
		needs = append(needs, "$"+reference[1])
	}
	for _, name := range names {
		d := m.lookUp(name)
		d.lines, d.needs = append(d.lines, squeeze(line)), append(d.needs, needs...)
		d.commands = append(d.commands, strings.ReplaceAll(strings.TrimLeft(command, "\t @+-"), "$(MAKE)", "make"))
		m.definitions[name] = d
	}
}

func (m makefile) lookUp(name string) *definition {
	if d := m.definitions[name]; d != nil {
		return d
	}
	return &definition{}
}

// expand returns a recipe's line as the shell gets it, as far as plain variables go.
func (m makefile) expand(line string, depth int) string {
	const maxDepth, maxLength = 3, 200
	return makeVariable().ReplaceAllStringFunc(line, func(reference string) string {
		name := strings.Trim(reference, "$(){}")
		switch values := m.lookUp("$" + name).commands; {
		case name == "":
			return "$"
		case len(values) > 0 && depth < maxDepth && len(values[0]) < maxLength:
			return m.expand(values[0], depth+1)
		case name == "SHELL":
			return "sh"
		}
		return reference
	})
}

// make traces a call of make through the makefile that it reads, and through every changed one.
func (t *trace) make(args []string, from caller) {
	var goals []string
	for i, arg := range args {
		isValue := i > 0 && (args[i-1] == "-C" || args[i-1] == "-f")
		if !isValue && !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			goals = append(goals, arg)
		}
	}
	from.dir = path.Join(from.dir, valueOf(args, "-C", "--directory"))
	// A new file counts only under a name that make prefers to Makefile.
	files := slices.DeleteFunc(slices.Clone(t.files), func(f file) bool {
		return !isMakefile(f.path) || f.created && f.path != "GNUmakefile" && f.path != "makefile"
	})
	t.blind = t.blind || len(files) == 0
	for _, name := range []string{cmp.Or(valueOf(args, "-f", "--file"), "Makefile"), "makefile", "GNUmakefile"} {
		if read := t.unchanged(path.Join(from.dir, name)); read != nil {
			files = append(files, read...)
			break
		}
	}
	for i := 0; i < len(files); i++ {
		f := files[i]
		old, now := parseMakefile(f.text(before)), parseMakefile(f.text(after))
		for _, name := range old.includes {
			if name = path.Join(from.dir, name); !slices.ContainsFunc(files, func(f file) bool { return f.path == name }) {
				files = append(files, t.unchanged(name)...)
			}
		}
		names := goals
		if len(goals) == 0 {
			names = []string{old.goal, now.goal, "$.DEFAULT_GOAL"}
			if old.goal != now.goal && t.first(f, "default goal") {
				t.report(f, "the default target is now "+now.goal)
			}
		}
		for _, name := range slices.Concat(names, everyRecipe) {
			t.makeDefinition(f, old, now, name, from)
		}
	}
}

func (t *trace) makeDefinition(f file, old, now makefile, name string, from caller) {
	if !t.first(f, name) {
		return
	}
	was, is := old.lookUp(name), now.lookUp(name)
	if !slices.Equal(was.lines, is.lines) {
		t.report(f, strings.TrimPrefix(name, "$")+" "+change(was.lines, is.lines))
	}
	for _, need := range was.needs {
		t.makeDefinition(f, old, now, need, from)
	}
	recipe := from.into(f, from.dir, strings.Join(was.commands, "\n"))
	recipe.decisive = recipe.decisive && !strings.HasPrefix(name, "$") // a variable may only list files
	for _, command := range was.commands {
		t.follow(old.expand(command, 0), recipe)
	}
}
