// Package bench measures the built ralph binary on real repositories with
// scripted agents. It holds only benchmarks:
//
//	go test ./internal/test/bench -run '^$' -bench . -benchtime 3x
//
// docs/performance.md has the method and the figures.
package bench
