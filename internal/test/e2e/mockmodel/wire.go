package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// An object is JSON that is only ever sent.
type object map[string]any

func encode(value any) string {
	data, _ := json.Marshal(value) // objects hold only strings, numbers and more objects
	return string(data)
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// sendEvents sends server-sent events, each named by its type if it has one.
func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// A tool is one that a CLI offers. Each API has its own name for the schema.
type tool struct {
	Name       string
	Parameters schema
	Input      schema `json:"input_schema"`
	JSONSchema schema `json:"parametersJsonSchema"`
}

type schema struct{ Properties map[string]json.RawMessage }

func (t tool) takes(parameter string) bool {
	return slices.ContainsFunc([]schema{t.Parameters, t.Input, t.JSONSchema}, func(s schema) bool {
		return s.Properties[parameter] != nil
	})
}

// call returns the tool call that the reply makes, in the CLI's own terms, or
// an empty name if it makes none.
func (x exchange) call() (name string, arguments object) {
	switch file := x.reply.Write; {
	case file != nil:
		return x.fit([]string{"Write", "write", "write_file", "create", "Create"}, object{
			"file_path": file.Path, "filePath": file.Path, "path": file.Path,
			"content": file.Content, "file_text": file.Content,
		})
	case x.reply.Run != "":
		shells := []string{"Bash", "bash", "run_shell_command", "Execute", "shell"}
		return x.fit(shells, object{"command": x.reply.Run, "description": "Run it"})
	}
	return "", nil
}

// fit returns the offered tool that has one of the names, and those of the
// arguments that it takes.
func (x exchange) fit(names []string, arguments object) (string, object) {
	i := slices.IndexFunc(x.tools, func(t tool) bool { return slices.Contains(names, t.Name) })
	if i < 0 {
		return names[0], arguments // for the CLI to refuse
	}
	for parameter := range arguments {
		if !x.tools[i].takes(parameter) {
			delete(arguments, parameter)
		}
	}
	return x.tools[i].Name, arguments
}
