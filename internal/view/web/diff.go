package web

import (
	"fmt"
	"strings"
)

// How much of a diff is drawn. The rest is in the raw file.
const (
	maxDiffBytes = 1 << 20
	maxDiffLines = 4000
)

// diff is a patch made ready to draw.
type diff struct {
	Step  int
	Files []*diffFile
	Cut   bool
}

type diffFile struct {
	Name           string
	Added, Removed int
	Lines          []diffLine

	// before and after are the numbers of the next line on either side.
	before, after int
	inHunk        bool
}

type diffLine struct {
	Class string
	// Number is that in the new file, or for a removed line in the old one.
	Number int
	Text   string
}

// parseDiff reads the start of a patch as git writes it.
func parseDiff(patch string) diff {
	d := diff{Cut: len(patch) > maxDiffBytes}
	lines := 0
	for line := range strings.Lines(patch) {
		if lines++; lines > maxDiffLines {
			d.Cut = true
			break
		}
		line = strings.TrimRight(line, "\r\n")
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			d.Files = append(d.Files, &diffFile{Name: sameName(names)})
		} else if len(d.Files) > 0 {
			d.Files[len(d.Files)-1].add(line)
		}
	}
	return d
}

// sameName returns the path in "a/path b/path", which may hold spaces. Any
// other pair is returned as it is.
func sameName(names string) string {
	if name := strings.TrimPrefix(names[:len(names)/2], "a/"); names == "a/"+name+" b/"+name {
		return name
	}
	return names
}

func (f *diffFile) add(line string) {
	switch mark, text := line[:min(1, len(line))], line[min(1, len(line)):]; {
	case mark == "@":
		_, sides, _ := strings.Cut(line, "-")
		_, after, _ := strings.Cut(sides, "+")
		_, _ = fmt.Sscanf(sides, "%d", &f.before) // a bad header only misnumbers lines
		_, _ = fmt.Sscanf(after, "%d", &f.after)
		f.Lines, f.inHunk = append(f.Lines, diffLine{Class: "hunk", Text: line}), true
	case !f.inHunk:
		f.header(line)
	case mark == "+":
		f.Lines = append(f.Lines, diffLine{"add", f.after, text})
		f.after, f.Added = f.after+1, f.Added+1
	case mark == "-":
		f.Lines = append(f.Lines, diffLine{"del", f.before, text})
		f.before, f.Removed = f.before+1, f.Removed+1
	case mark == `\`:
		f.Lines = append(f.Lines, diffLine{Class: "hunk", Text: line})
	default:
		f.Lines = append(f.Lines, diffLine{"same", f.after, text})
		f.before, f.after = f.before+1, f.after+1
	}
}

// header keeps the lines before the first hunk that say something to a reader.
func (f *diffFile) header(line string) {
	if name, ok := strings.CutPrefix(line, "rename to "); ok {
		f.Name = name
	}
	for _, prefix := range []string{"rename from ", "deleted file", "new mode", "Binary files", "GIT binary"} {
		if strings.HasPrefix(line, prefix) {
			f.Lines = append(f.Lines, diffLine{Class: "hunk", Text: line})
		}
	}
}
