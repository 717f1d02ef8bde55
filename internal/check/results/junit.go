package results

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// maxNesting is how deep a report's elements may lie.
const maxNesting = 100

// readJUnit reads a JUnit XML report as a stream.
func (s *Set) readJUnit(r io.Reader) error {
	decoder := xml.NewDecoder(asXMLText(r))
	decoder.Strict = false // runners leave entities unescaped in what tests print
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var (
		open    []string // the name attribute of each open element
		test    Test
		status  Status // Absent outside a test
		isJUnit bool
	)
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && !isJUnit:
			return errors.New("it is not JUnit XML: it has no <testsuite>")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(open) > maxNesting:
			return errors.New("its elements are nested too deeply")
		}
		switch e := token.(type) {
		case xml.StartElement:
			isJUnit = isJUnit || strings.HasPrefix(e.Name.Local, "testsuite")
			switch {
			case e.Name.Local == "testcase":
				test, status = junitTest(e, open)
			case status == Absent:
			case e.Name.Local == "skipped":
				status = Skipped // Node adds a failure to a test that is expected to fail
			case e.Name.Local == "error" && attribute(e, "message") == "collection failure":
				test, status = Test{Suite: cmp.Or(test.Suite, test.Name)}, Failed
			case (e.Name.Local == "failure" || e.Name.Local == "error") && status != Skipped:
				status = Failed
			}
			open = append(open, attribute(e, "name"))
		case xml.EndElement:
			open = open[:max(len(open)-1, 0)]
			if e.Name.Local != "testcase" || status == Absent {
				continue
			}
			if err := s.Add(test, status); err != nil {
				return err
			}
			status = Absent
		}
	}
}

// junitTest returns the test that a testcase element names, and its status until a child says otherwise.
func junitTest(e xml.StartElement, around []string) (Test, Status) {
	class, name := attribute(e, "classname"), cmp.Or(attribute(e, "name"), "unnamed")
	test := Test{class, name}
	if class == "" && len(around) > 0 {
		test.Suite = around[len(around)-1]
	}
	// pytest's class name starts with the file's, written as a module.
	if file := strings.ReplaceAll(attribute(e, "file"), `\`, "/"); path.Ext(file) == ".py" {
		module := strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
		if rest, ok := strings.CutPrefix(class+".", module+"."); ok || class == "" {
			test = Test{file, strings.TrimPrefix(strings.ReplaceAll(rest, ".", "::"), "::") + name}
		}
	}
	switch attribute(e, "status") { // CTest and GoogleTest
	case "notrun", "disabled", "skipped":
		return test, Skipped
	}
	return test, Passed
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// asXMLText decodes a report as its byte order mark says, and replaces what XML
// forbids and tests print all the same, such as a terminal's colour codes.
func asXMLText(r io.Reader) io.Reader {
	legal := runes.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	})
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), legal))
}
