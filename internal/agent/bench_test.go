package agent

import (
	"os"
	"regexp"
	"testing"
)

// BenchmarkOutput reads 200 MB in each shape. On Linux it reports the peak
// memory of the process so far, which should stay well under 64 MiB.
func BenchmarkOutput(b *testing.B) {
	const size = 200e6
	for i, f := range floods {
		b.Run(f.name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				flood(b, i, size, func(Event) {})
			}
			status, _ := os.ReadFile("/proc/self/status")
			if m := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); m != nil {
				b.ReportMetric(float64(number(string(m[1])))/1024, "peak-MiB")
			}
		})
	}
}
