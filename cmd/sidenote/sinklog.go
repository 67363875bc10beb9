package main

import (
	"fmt"
	"sync"
	"time"

	"sidenote/internal/text"
)

// A sinkLog keeps a sink's troubles from flooding stderr.
type sinkLog struct {
	name, meanwhile string

	mutex              sync.Mutex
	warned             bool
	dropped            int
	lastFail, lastDrop time.Time
}

func (l *sinkLog) failed(err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err == nil && l.warned {
		l.warned = false
		warnf("%s answers again", l.name)
	} else if err != nil && due(&l.lastFail) {
		l.warned = true
		warnf("warning: %s failed, and %s: %v", l.name, l.meanwhile, err)
	}
}

func (l *sinkLog) drop(events int, reason error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.dropped += events; !due(&l.lastDrop) {
		return
	}
	if events > 0 {
		reason = fmt.Errorf("dropped %s: %w", text.Count(events, "event"), reason)
	}
	warnf("warning: %s: %v", l.name, reason)
}

func (l *sinkLog) sum() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.dropped > 0 {
		warnf("%s: dropped %s in all", l.name, text.Count(l.dropped, "event"))
	}
	return l.dropped
}

// due reports whether it is time for another warning, and if so notes it.
func due(last *time.Time) bool {
	if time.Since(*last) < 5*time.Minute {
		return false
	}
	*last = time.Now()
	return true
}
