package demo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/step"
)

// A draft is one attempt at a poem, and what the agent says of it.
type draft struct{ text, remark string }

// A poem is the script of one task.
type poem struct {
	id string
	// cue is how many pauses the agent thinks for, so that the three do not talk at once.
	cue int
	// drafts holds one for each attempt; the last is right.
	drafts []draft
	// The reviewer looks for the word, which stands for the subject that the
	// plan asks for.
	word, subject string
}

var poems = []poem{
	{id: "dusk", cue: 2, word: "tea", subject: "tea", drafts: []draft{
		{"The laptop stays on\na list of small tasks, and tea\ncooling by the door", "Wrote poems/dusk.txt."},
	}},
	{id: "moon", cue: 6, word: "tests", subject: "the tests", drafts: []draft{
		{"All done, says the bot\nthe tests are probably all green\ntrust me, go to sleep", "Wrote poems/moon.txt. Five, seven, five: I counted twice!"},
		{"All done, says the bot\nthe tests would like a small word\nit goes back to work", "Eight. So it was. Rewrote it, more humbly."},
	}},
	{id: "dawn", cue: 11, word: "wren", subject: "a bird", drafts: []draft{
		{"Morning. One commit\nfor each task, and each one green\nthe coffee is hot", "Wrote poems/dawn.txt."},
		{"Morning. One commit\nfor each task, and each one green\na wren reads the log", "Swapped the coffee for a wren."},
	}},
}

func (p poem) file() string { return filepath.Join("poems", p.id+".txt") }

// Act plays one step in the current folder. Like any agent, it learns which from
// its environment.
func Act(w io.Writer) error {
	pace, _ := time.ParseDuration(os.Getenv(paceVariable)) // without one, it does not pause
	attempt, _ := strconv.Atoi(os.Getenv("RALPH_ATTEMPT"))
	id, reviewing := os.Getenv("RALPH_TASK_ID"), os.Getenv("RALPH_STEP") == step.Review
	var lines []string
	var err error
	i := slices.IndexFunc(poems, func(p poem) bool { return p.id == id })
	switch {
	case i >= 0 && reviewing:
		lines, err = poems[i].review()
	case i >= 0:
		lines, err = poems[i].write(attempt)
		if attempt == 1 {
			time.Sleep(time.Duration(poems[i].cue) * pace)
		}
	case id == "book":
		lines, err = bind(reviewing)
	default:
		err = errors.New("the scripted agent knows only the tasks of 'ralph demo'; name a real one with --agent")
	}
	for _, line := range lines {
		time.Sleep(pace)
		fmt.Fprintln(w, line)
	}
	return err
}

const (
	approved = "Result: APPROVED"
	rejected = "Result: NEEDS_CHANGES"
)

func (p poem) write(attempt int) (said []string, err error) {
	d := p.drafts[min(max(attempt, 1), len(p.drafts))-1]
	if err := os.MkdirAll(filepath.Dir(p.file()), 0o755); err != nil {
		return nil, err
	}
	if err := os.WriteFile(p.file(), []byte(d.text+"\n"), 0o644); err != nil {
		return nil, err
	}
	return []string{d.remark, step.Done}, nil
}

func (p poem) review() (said []string, err error) {
	text, err := os.ReadFile(p.file())
	if err != nil {
		return nil, err
	}
	if !strings.Contains(string(text), p.word) {
		return []string{"It scans, but the plan asks for " + p.subject + ", and I see none.", rejected}, nil
	}
	return []string{"It scans, and it has " + p.subject + ".", approved}, nil
}

// bind writes the book from the poems that have landed, or reviews it.
func bind(reviewing bool) (said []string, err error) {
	book := []byte("NIGHT SHIFT\n")
	for _, p := range poems {
		text, err := os.ReadFile(p.file())
		if err != nil {
			return nil, err
		}
		book = fmt.Appendf(book, "\n%s", text)
	}
	if !reviewing {
		if err := os.WriteFile(Book, book, 0o644); err != nil {
			return nil, err
		}
		return []string{"All three poems have landed. Bound them into " + Book + ".", step.Done}, nil
	}
	if bound, _ := os.ReadFile(Book); !bytes.Equal(bound, book) { // a missing book lacks them all
		return []string{"The book lacks a poem.", rejected}, nil
	}
	return []string{"Dusk, moon, dawn: all there, and in order.", approved}, nil
}
