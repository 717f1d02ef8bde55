package plan

import (
	"runtime"
	"sync"
)

// Spread returns read's result for each file, and shares a long list of them out
// among the processors.
func Spread[T any](files []string, read func(file string) T) []T {
	const worthAThread = 64
	results := make([]T, len(files))
	threads := min(runtime.GOMAXPROCS(0), len(files)/worthAThread+1)
	var all sync.WaitGroup
	for first := range threads {
		all.Go(func() {
			for i := first; i < len(files); i += threads {
				results[i] = read(files[i])
			}
		})
	}
	all.Wait()
	return results
}
