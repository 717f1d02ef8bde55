package flow

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"ralph/internal/file/textfile"
	"ralph/internal/journal"
	"ralph/internal/lazy"
	"ralph/internal/plan"
)

// BlockerFile tells a person of the blocked tasks, in every flow. While it
// names a task that is not done, no run starts.
const BlockerFile = ".ralph-blocker.md"

//go:embed blocker.md
var blockerText string

var blockerTemplate = template.Must(template.New(BlockerFile).Funcs(template.FuncMap{
	"fence": Fence, "line": Line,
	"yaml": func(text string) (string, error) {
		scalar, err := yaml.Marshal(Line(text))
		return strings.TrimSpace(string(scalar)), err
	},
}).Parse(blockerText))

// Blocker returns the blocker file for the turn's task, which is blocked for
// the given reason, with a list of the others that are.
func (d *Driver) Blocker(t Turn, block journal.Block, others []*journal.Task) ([]byte, error) {
	blocked := *t.History // the journal hears of the block after the file
	blocked.Block, blocked.Active = &block, false
	t.History = &blocked
	data := struct {
		Turn
		Block    journal.Block
		Others   []*journal.Task
		Model    string
		Left     []string
		LastWord string
	}{Turn: t, Block: block, Others: others, Model: "default", LastWord: lastWord(t)}
	if built := t.Live().Building().Last(); built != nil && built.Model != "" {
		data.Model = built.Model
	}
	working := d.Working(t)
	data.Left = slices.DeleteFunc(slices.Sorted(maps.Keys(working)),
		func(path string) bool { return working[path] == nil })
	var text strings.Builder
	if err := blockerTemplate.Execute(&text, data); err != nil {
		return nil, fmt.Errorf("write %s: %w", BlockerFile, err)
	}
	return []byte(text.String()), nil
}

// lastWord returns the newest judgement of the work. A task can block in the
// midst of a round, whose review or whose builder's reason is then newer than any rejection.
func lastWord(t Turn) string {
	if givenUp(t) != nil {
		return ReviewText(t.Round().Building().Last())
	}
	if review := t.approvals().Last(); review != nil {
		return ReviewText(review)
	}
	if retry := t.Retry(); retry != nil {
		return cmp.Or(retry.Feedback, retry.Reason)
	}
	return ""
}

var storyField = lazy.Compile(`(?im)^[ \t]*story_(id|title):[ \t]*(.*?)[ \t\r]*$`)

// BlockedTask returns the task that a blocker file names. A task without an id
// goes by its title, since its position may have changed.
func BlockedTask(file []byte, p *plan.Plan) (plan.Task, bool) {
	// Only these lines are read, since the rest of an older tool's file may not be YAML.
	fields := map[string]string{}
	for _, m := range slices.Backward(storyField().FindAllStringSubmatch(textfile.Text(file), -1)) {
		value := m[2]
		_ = yaml.Unmarshal([]byte(m[2]), &value) // otherwise it is plain text
		fields[strings.ToLower(m[1])] = value
	}
	named, ok := p.Lookup(fields["id"])
	if title := fields["title"]; title == "" || ok && (named.HasID() || Line(named.Title) == title) {
		return named, ok
	}
	i := slices.IndexFunc(p.Tasks, func(t plan.Task) bool { return !t.HasID() && Line(t.Title) == fields["title"] })
	if i < 0 {
		return plan.Task{}, false
	}
	return p.Tasks[i], true
}
