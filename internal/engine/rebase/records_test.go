package rebase

import (
	"testing"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/plan/planfile"
)

func TestMergeRecords(t *testing.T) {
	const open = "# Plan\n\n- [ ] One\n- [ ] Two\n- [ ] Three\n"
	root := t.TempDir()
	p, err := planfile.Parse(root, "TODO.md", plan.Files{"TODO.md": []byte(open)})
	if err != nil {
		t.Fatal(err)
	}
	merger := recordMerger{repo: &git.Repo{Root: root, Env: []string{"TMPDIR=" + root}}, plan: p, progress: "progress.txt"}
	for _, c := range []struct {
		name, file, base, ours, theirs, want string
		gaveWay                              bool
	}{
		{
			name: "marks of neighbours", file: "TODO.md", base: open,
			ours: "# Plan\n\n- [x] One\n- [ ] Two\n- [ ] Three\n", theirs: "# Plan\n\n- [ ] One\n- [x] Two\n- [ ] Three\n",
			want: "# Plan\n\n- [x] One\n- [x] Two\n- [ ] Three\n",
		},
		{
			name: "a new task beside a mark", file: "TODO.md", base: open,
			ours: open + "- [ ] Four\n", theirs: "# Plan\n\n- [ ] One\n- [ ] Two\n- [x] Three\n",
			want: "# Plan\n\n- [ ] One\n- [ ] Two\n- [x] Three\n- [ ] Four\n",
		},
		{
			name: "a mark that was cleared", file: "TODO.md", base: "# Plan\n\n- [x] One\n- [ ] Two\n- [ ] Three\n",
			ours: "# Plan\n\n- [x] One\n- [x] Two\n- [ ] Three\n", theirs: open,
			want: "# Plan\n\n- [ ] One\n- [x] Two\n- [ ] Three\n",
		},
		{
			name: "another plan", file: "TODO.md", base: open,
			ours: "# Other\n\n- [x] Else\n", theirs: "# Plan\n\n- [x] One\n- [ ] Two\n- [ ] Three\n",
			want: "# Plan\n\n- [x] One\n- [ ] Two\n- [ ] Three\n", gaveWay: true,
		},
		{
			name: "entries that share lines", file: "progress.txt", base: "Log\n",
			ours: "Log\n## M\nok\n---\n", theirs: "Log\n## A\nok\n---\n", want: "Log\n## M\nok\n---\n## A\nok\n---\n",
		},
		{
			name: "an entry that is there already", file: "progress.txt", base: "Log\n",
			ours: "Log\n## A\n---\n## B\n---\n", theirs: "Log\n## A\n---\n", want: "Log\n## A\n---\n## B\n---\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			texts := git.Texts{Base: []byte(c.base), Ours: []byte(c.ours), Theirs: []byte(c.theirs)}
			got, whole, err := merger.merge(t.Context(), c.file, texts)
			if err != nil || string(got) != c.want || whole == c.gaveWay {
				t.Errorf("got %q, whole: %t, error: %v; want %q", got, whole, err, c.want)
			}
		})
	}
}
