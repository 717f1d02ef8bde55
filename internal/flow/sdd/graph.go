package sdd

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"slices"

	"ralph/internal/file/jsonfile"
	"ralph/internal/file/textfile"
	"ralph/internal/flow"
	"ralph/internal/plan"
)

const (
	graphName = "knowledge-graph.json"
	// brokenSuffix names the copy of a graph that could not be read.
	brokenSuffix = ".broken"
	// maxProvided bounds what a prompt lists of the graph.
	maxProvided = 100
)

func graphFile(p *plan.Plan) string { return path.Join(p.Dir, graphName) }

// object is a JSON object, most of whose members mean nothing to Ralph.
type object map[string]json.RawMessage

// provision is an entry of the graph's provides: a file that a task left for
// later ones.
type provision struct {
	TaskID        string   `json:"task_id"`
	File          string   `json:"file"`
	Symbols       []string `json:"symbols"`
	Type          string   `json:"type,omitempty"`
	ImplementedAt string   `json:"implemented_at,omitempty"`
}

// graph is a knowledge graph, with the members that Ralph keeps up.
type graph struct {
	all      object
	Metadata object      `json:"metadata"`
	Provides []provision `json:"provides"`
}

// readGraph reads a knowledge graph. No file is an empty one.
func readGraph(data []byte) (graph, error) {
	var g graph
	if data = textfile.Decode(data); len(bytes.TrimSpace(data)) == 0 {
		return g, nil
	}
	if err := json.Unmarshal(data, &g); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = errors.New("it has a JSON " + mistyped.Value + " where none belongs, at ." + mistyped.Field)
		}
		return graph{}, err
	}
	return g, json.Unmarshal(data, &g.all)
}

// provided returns what other tasks provide: first that of the tasks which the
// turn's depends on, then the newest.
func provided(t flow.Turn) []provision {
	g, _ := readGraph(t.Files[graphFile(t.Plan)]) // the header warns of one that cannot be read
	var needed, rest []provision
	for _, p := range slices.Backward(g.Provides) {
		if slices.Contains(t.Task.DependsOn, p.TaskID) {
			needed = append(needed, p)
		} else if p.TaskID != t.Task.ID {
			rest = append(rest, p)
		}
	}
	all := slices.Concat(needed, rest)
	return all[:min(len(all), maxProvided)]
}

// graph returns the knowledge graph as the task's landing leaves it. What the
// sync agent wrote is merged into the graph as it is now, to which other tasks
// may have added since.
func (f *Flow) graph(t flow.Turn) plan.Files {
	if f.fast {
		return nil
	}
	file, files := graphFile(t.Plan), plan.Files{}
	was, err := readGraph(t.Files[file])
	if err != nil {
		files[file+brokenSuffix] = t.Files[file]
	}
	now := flow.Stamp(t.Now)
	data := encode(object{
		"metadata": encode(map[string]string{"spec_id": specName(t.Plan), "created_at": now, "version": "1.0"}),
	})
	data = merge(data, encode(was.all))
	if synced := t.SinceBuilt().Named(syncStep).Last(); synced != nil {
		if written, err := readGraph([]byte(synced.Result.Files[file])); err == nil {
			data = merge(data, encode(written.all))
		}
	}
	merged, _ := readGraph(data) // each of its parts could be read
	data = merge(data, encode(object{
		"metadata": encode(map[string]string{"updated_at": now}),
		"provides": encode(unlisted(t, merged.Provides, now)),
	}))
	files[file] = jsonfile.Replace(t.Files[file], data)
	return files
}

// unlisted returns entries for the files of the task that have none.
func unlisted(t flow.Turn, listed []provision, now string) []provision {
	entries := []provision{}
	for _, c := range t.Work().Changes {
		if c.Deleted ||
			slices.ContainsFunc(listed, func(p provision) bool { return p.TaskID == t.Task.ID && p.File == c.Path }) {
			continue
		}
		entry := provision{TaskID: t.Task.ID, File: c.Path, Symbols: []string{}, Type: "file", ImplementedAt: now}
		for _, promised := range t.Task.Provides {
			if path.Clean(promised.File) == c.Path {
				entry.Symbols = append(entry.Symbols, promised.Symbols...)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it holds only text, and JSON that has been read
	return bytes.TrimSpace(text.Bytes())
}

// merge returns base with everything that newer says. Nothing is removed: objects
// are merged by key, and lists by the identity of their items.
func merge(base, newer json.RawMessage) json.RawMessage {
	var members, newMembers object
	var items, newItems []json.RawMessage
	switch {
	case string(newer) == "null" && base != nil:
		return base
	case json.Unmarshal(base, &members) == nil && members != nil && json.Unmarshal(newer, &newMembers) == nil:
		for key, value := range newMembers {
			members[key] = merge(members[key], value)
		}
		return encode(members)
	case json.Unmarshal(base, &items) == nil && items != nil && json.Unmarshal(newer, &newItems) == nil:
		return encode(mergeLists(items, newItems))
	default:
		return newer
	}
}

func mergeLists(items, newer []json.RawMessage) []json.RawMessage {
	at := map[string]int{}
	for i, item := range items {
		at[identity(item)] = i
	}
	for _, item := range newer {
		if i, known := at[identity(item)]; known {
			items[i] = merge(items[i], item)
		} else {
			items = append(items, item)
		}
	}
	return items
}

// identity returns what makes two items of a list the same thing.
func identity(item json.RawMessage) string {
	var members object
	switch err := json.Unmarshal(item, &members); {
	case err != nil:
		return string(item)
	case members["id"] != nil:
		return "id " + string(members["id"])
	case members["task_id"] != nil && members["file"] != nil:
		return "provides " + string(members["task_id"]) + string(members["file"])
	default:
		return string(encode(members))
	}
}
