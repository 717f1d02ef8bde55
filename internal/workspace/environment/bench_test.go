package environment_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// largeSite has 30,000 files in node_modules.
func largeSite(b *testing.B) *site {
	s := newSite(b, nodeApp)
	for i := range 30000 {
		dir := filepath.Join(s.checkout, "node_modules", fmt.Sprint("p", i/30), fmt.Sprint("d", i/10%3))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			b.Fatal(err)
		}
		content := bytes.Repeat([]byte("x"), 500*(1+i%10))
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".js")), content, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return s
}

// resetAll opens the environment and resets it in each of the named folders.
func (s *site) resetAll(names ...string) {
	if err := s.tryOpen(); err != nil {
		s.Fatal(err)
	}
	for _, name := range names {
		dir := filepath.Join(s.top, name)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			s.Fatal(err)
		}
		if err := s.env.At(dir, dir+".record").Reset(s.Context(), []string{".env", "node_modules/"}); err != nil {
			s.Fatal(err)
		}
	}
}

func BenchmarkFirstSlot(b *testing.B) {
	s := largeSite(b)
	var plain time.Duration
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		began := time.Now()
		s.user(fmt.Sprint("cp -a node_modules $TOP/plain", i))
		plain += time.Since(began)
		b.StartTimer()
		s.resetAll(fmt.Sprint("slot", i))
	}
	if len(s.said) == 0 {
		b.Error("no progress was shown")
	}
	b.ReportMetric(float64(b.Elapsed())/float64(plain), "x-cp")
}

func BenchmarkNextRun(b *testing.B) {
	s := largeSite(b)
	s.resetAll("slot", "room")
	for b.Loop() {
		s.resetAll("slot", "room")
	}
}
