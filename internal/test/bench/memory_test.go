//go:build unix

package bench

import "testing"

// BenchmarkOutput has one agent print 200 MB in each shape.
func BenchmarkOutput(b *testing.B) {
	const result = `printf '\n%s\n' '{"type":"result","subtype":"success","result":"<promise>DONE</promise>"}'` + "\n"
	const event = `{"type":"assistant","message":{"content":[{"type":"text","text":"working"}]}}`
	const size = " | head -c 200000000\n"
	for _, c := range []struct{ name, format, script string }{
		{"TextLines", "text", "yes 'a line of output'" + size + "echo\n" + claim},
		{"TextEmptyLines", "text", "yes ''" + size + claim},
		{"TextOneLine", "text", `tr '\0' x </dev/zero` + size + "echo\n" + claim},
		{"StreamEvents", "claude", "yes '" + event + "'" + size + result},
		{"StreamOneLine", "claude", `printf '{"type":"user","content":"'; tr '\0' x </dev/zero` + size + `printf '"}'` + "\n" + result},
	} {
		b.Run(c.name, func(b *testing.B) {
			medians(b, func() map[string]float64 {
				p := newProject(b, "cat >/dev/null\ntouch work.txt\n"+c.script)
				p.run(0, `echo 'format = "`+c.format+`"' >>ralph.toml`)
				p.plan(1, nil)
				p.commit()
				m := p.run(0, "ralph run --no-review --attempts 1")
				return map[string]float64{"MiB": m.peakMiB, "s": m.time.Seconds()}
			})
		})
	}
}

// BenchmarkIterations compares the peak memory of 20 and of 200 iterations, each
// with 100 KB of output and 5 KB of notes.
func BenchmarkIterations(b *testing.B) {
	peak := func(tasks int) float64 {
		p := newProject(
			b, "seq -f \"$RALPH_TASK_ID says %g\" 7000\nseq -f \"- $RALPH_TASK_ID notes %g\" 300 >>progress.txt\n"+instant,
		)
		p.plan(tasks, nil)
		p.commit()
		return p.run(0, "ralph run --no-review --check true").peakMiB
	}
	medians(b, func() map[string]float64 { return map[string]float64{"20-MiB": peak(20), "200-MiB": peak(200)} })
}
