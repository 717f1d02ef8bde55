package handoff

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ralph/internal/file/excerpt"
	"ralph/internal/file/jsonfile"
	"ralph/internal/flow"
)

// details are what the PM has written in the task's file besides its
// specifications. Nothing fixes their keys, so every one is kept.
type details map[string]json.RawMessage

// The keys whose values Ralph writes, and to which the PM may add.
const (
	criteriaKey = "acceptanceCriteria"
	stepsKey    = "verificationSteps"
	contextKey  = "context"
)

// ownKeys are the keys of the task's file that hold no details.
var ownKeys = []string{"prdId", "title", "assignedTo", "assignedAt", "specifications", "status", "bugs", "retryCount"}

// with returns the details after the PM has left the file with the given content.
func (d details) with(file string) details {
	var written details
	if json.Unmarshal([]byte(file), &written) != nil {
		return d
	}
	maps.DeleteFunc(written, func(key string, _ json.RawMessage) bool {
		return slices.ContainsFunc(ownKeys, func(own string) bool { return strings.EqualFold(key, own) })
	})
	all := details{}
	maps.Copy(all, d)
	maps.Copy(all, written)
	return all
}

// news returns the PM's details without what Ralph itself had put in the file.
func (r relay) news(t flow.Turn) details {
	if len(r.details) == 0 {
		return nil
	}
	news := maps.Clone(r.details)
	for key, planned := range map[string][]string{criteriaKey: t.Task.Criteria, stepsKey: t.Task.Steps} {
		added := slices.DeleteFunc(itemsOf(news[key]), func(item prose) bool {
			return slices.ContainsFunc(planned,
				func(text string) bool { return strings.TrimSpace(text) == string(item) })
		})
		news[key] = jsonfile.Encode(added)
	}
	context := textOf(news[contextKey])
	for _, h := range slices.Concat(r.handoffs, relay{}.withOpening(t)) {
		context = strings.TrimSpace(strings.TrimPrefix(context, h.Context))
	}
	news[contextKey] = jsonfile.Encode(context)
	maps.DeleteFunc(news, func(_ string, value json.RawMessage) bool { return len(itemsOf(value)) == 0 })
	return news
}

// itemsOf returns the items of a list, or any other value as the only one.
func itemsOf(value json.RawMessage) []prose {
	var items []prose
	if json.Unmarshal(value, &items) != nil {
		items = make([]prose, 1)
		_ = items[0].UnmarshalJSON(value) // it takes anything
	}
	return slices.DeleteFunc(items, func(item prose) bool { return item == "" })
}

func textOf(value json.RawMessage) string {
	var lines []string
	for _, item := range itemsOf(value) {
		lines = append(lines, string(item))
	}
	return strings.Join(lines, "\n")
}

// String returns the details for a prompt.
func (d details) String() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(d)) {
		parts = append(parts, key+":\n"+textOf(d[key]))
	}
	return excerpt.Of(strings.Join(parts, "\n\n"), maxContext)
}

// into returns the task's file with the details. They add to what the plan asks,
// and replace none of it.
func (d details) into(task currentTask) []byte {
	task.Criteria = append(task.Criteria, itemsOf(d[criteriaKey])...)
	task.Steps = append(task.Steps, itemsOf(d[stepsKey])...)
	task.Context = prose(paragraphs(string(task.Context), textOf(d[contextKey])))
	file := jsonfile.Encode(task)
	if len(d) == 0 {
		return file
	}
	all := maps.Clone(d)
	_ = json.Unmarshal(file, &all) // it has just been encoded
	return jsonfile.Encode(all)
}
