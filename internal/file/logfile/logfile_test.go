package logfile_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"ralph/internal/file/logfile"
	"ralph/internal/secret"
)

func create(t testing.TB) (log io.WriteCloser, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "logs", "step.log")
	log, err := logfile.Create(path, secret.New([]string{"KEY=sk-0123456789"}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log, path
}

func TestLogIsPrivateMaskedAndLive(t *testing.T) {
	log, path := create(t)
	fmt.Fprint(log, "key sk-01234")
	fmt.Fprint(log, "56789\n")
	if got, _ := os.ReadFile(path); string(got) != "key [masked KEY]\n" {
		t.Errorf("before Close the log holds %q", got)
	}
	for _, name := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestConcurrentWritesStayWhole(t *testing.T) {
	log, path := create(t)
	var writers sync.WaitGroup
	for range 100 {
		writers.Go(func() { fmt.Fprintln(log, "a line") })
	}
	writers.Wait()
	if got, _ := os.ReadFile(path); string(got) != strings.Repeat("a line\n", 100) {
		t.Errorf("the log holds %q", got)
	}
}

func TestLongLogKeepsItsHeadAndTail(t *testing.T) {
	var all []byte
	for i := 0; len(all) < 21<<20; i++ {
		all = fmt.Appendf(all, "%0100d\n", i)
	}
	log, path := create(t)
	if n, err := log.Write(all); n != len(all) || err != nil {
		t.Fatalf("wrote %d bytes: %v", n, err)
	}
	got, _ := os.ReadFile(path)
	head, rest, _ := bytes.Cut(got, []byte("\n[ralph: "))
	count, tail, _ := bytes.Cut(rest, []byte(" bytes omitted]\n"))
	if len(got) > 8<<20 || len(head) < 2<<20 || len(tail) < 2<<20 || !bytes.HasPrefix(all, head) ||
		!bytes.HasSuffix(all, tail) {
		t.Errorf("%d bytes with a head of %d and a tail of %d", len(got), len(head), len(tail))
	}
	if want := fmt.Sprint(len(all) - len(head) - len(tail)); string(count) != want {
		t.Errorf("says %.20s bytes were omitted, want %s", count, want)
	}
}

func BenchmarkWrite(b *testing.B) {
	log, _ := create(b)
	chunk := bytes.Repeat([]byte("some ordinary output of a task.\n"), 1024)
	b.SetBytes(int64(len(chunk)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := log.Write(chunk); err != nil {
			b.Fatal(err)
		}
	}
}
