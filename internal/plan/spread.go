package plan

import (
	"runtime"
	"sync"
)

// Spread returns read's result for each of a plan's files or entries, and shares a long
// list of them out among the processors.
func Spread[In, Out any](items []In, read func(In) Out) []Out {
	const worthAThread = 64
	results := make([]Out, len(items))
	threads := min(runtime.GOMAXPROCS(0), len(items)/worthAThread+1)
	var all sync.WaitGroup
	for n := range threads {
		all.Go(func() {
			for i := n * len(items) / threads; i < (n+1)*len(items)/threads; i++ {
				results[i] = read(items[i])
			}
		})
	}
	all.Wait()
	return results
}
