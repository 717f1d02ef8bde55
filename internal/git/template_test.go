package git

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestATemplateLooksLikeTheRepositoryAndCannotPush(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	commit := f.commit("a", "a")
	const odd = "a \"quoted\" \\ value\nof two lines # too"
	for _, setting := range [][2]string{{"tool.sub.sec\"tion.key", odd}, {"remote.origin.url", f.Root}, {"core.hooksPath", "hooks"}} {
		f.check(f.do(ctx, "config", setting[0], setting[1]))
	}
	f.check(f.do(ctx, "tag", "v1"))
	template, err := f.Template(ctx)
	f.check(err)
	dir := t.TempDir()
	view := f.View(dir, filepath.Join(t.TempDir(), "index"))
	f.check(view.ResetTree(ctx, commit))
	head := Head{Commit: commit, Branch: "team/work"}
	f.check(template.Make(view, head))

	inner := template.In(dir, nil, nil)
	all, err := inner.settings(ctx)
	f.check(err)
	if all.get("tool.sub.sec\"tion.key") != odd || all.get("core.hookspath") != "" {
		t.Errorf("its settings are %q", all)
	}
	status, err := inner.Status(ctx, false)
	f.check(err)
	tag, err := inner.line(ctx, "describe", "--tags")
	if err != nil || tag != "v1" || status.Branch != head.Branch || len(status.Changes) > 0 || !inner.Stands(head) {
		t.Errorf("it is at %s, with %+v: %v", tag, status, err)
	}
	if inner.do(ctx, "push", "origin", "HEAD") == nil {
		t.Error("it can push")
	}

	f.check(os.Mkdir(filepath.Join(dir, "empty"), 0o755))
	f.check(os.Remove(filepath.Join(dir, "a")))
	left, err := view.Leftovers(ctx)
	if err != nil || !slices.Equal(left.Changed, []string{"a"}) || !slices.Equal(left.Others, []string{"empty/"}) {
		t.Errorf("leftovers %+v, %v", left, err)
	}
}
