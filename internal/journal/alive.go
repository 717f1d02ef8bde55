package journal

import (
	"os"
	"sync"
	"time"
)

// A writer dates the hold file a lease ahead, again and again, so that nothing
// it or its commands write is newer than that file, however they end. After a
// crash, what is newer is the user's.
const (
	lease    = time.Second
	interval = 200 * time.Millisecond
)

// LastAlive returns the latest time at which the last writer, or a command of
// its, can have changed a file. It is of use only before Heartbeat.
func (j *Journal) LastAlive() time.Time {
	if info, err := os.Stat(j.Dir.Hold()); err == nil && info.ModTime().Before(time.Now()) {
		return info.ModTime()
	}
	return time.Now()
}

// Heartbeat keeps LastAlive current for the next writer, from now until Close.
// Further calls do nothing.
func (j *Journal) Heartbeat() {
	if j.stopHeartbeat != nil {
		return
	}
	beat := func(ahead time.Duration) {
		_ = os.Chtimes(j.Dir.Hold(), time.Time{}, time.Now().Add(ahead)) // at worst an agent's edit is kept as the user's
	}
	beat(lease)
	stop := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(interval); ; {
			select {
			case <-tick:
				beat(lease)
			case <-stop:
				beat(0)
				return
			}
		}
	})
	j.stopHeartbeat = sync.OnceFunc(func() { close(stop); beating.Wait() })
}
