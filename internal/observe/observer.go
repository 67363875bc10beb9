// Package observe keeps the latest [check.Observation] of a node fresh. Start with [New].
package observe

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
)

const (
	// interval is the time between two looks at the node's status, and between two rounds of its files.
	interval = 2 * time.Second
	// patience bounds the wait for a look.
	patience = 10 * time.Second
	// historyLength is how long observations are kept.
	historyLength = time.Minute
)

// An Observer is the one loop that looks at a node.
type Observer struct {
	monitor  *node.Monitor
	clock    check.Clock
	schedule *schedule
	requests chan request

	mutex   sync.Mutex
	history []*check.Observation // the latest last
	// stuck is set from a look that timed out until it is served after all.
	stuck bool
}

// A request asks for a look that begins after it.
type request struct {
	// verify has the identities of the databases whose files to read in full. With none, the status is enough.
	verify []string
	reply  chan *check.Observation
}

// New returns an observer for the monitor's data directory, whose path is absolute. A folder that
// holds only logs gets no more than its status, unless a node is known to have run there.
func New(monitor *node.Monitor, options check.Options, hasRun bool) *Observer {
	options.Clock = cmp.Or[check.Clock](options.Clock, check.SystemClock{})
	return &Observer{
		monitor: monitor, clock: options.Clock, requests: make(chan request),
		schedule: newSchedule(monitor.Dir, options, hasRun || monitor.Probe != nil),
	}
}

// Run gives each observation to tell, until ctx is done. Unless it is to repeat, it looks once, and then only
// when [Observer.Refresh] asks. The files are read beside the loop, so they never delay the news that the node is down.
func (o *Observer) Run(ctx context.Context, repeat bool, tell func(*check.Observation)) error {
	var (
		files  *check.Observation
		status node.Status
		at     time.Time
		tick   <-chan time.Time
		// A request waits for the next round of the files, then for its end, and is then served.
		waiting, underWay, served []request
		roundEnds                 chan round
	)
	for needsStatus, isDue := true, true; ; {
		if needsStatus {
			at, status = o.clock.Now(), o.monitor.Status(ctx)
		}
		if needsStatus && roundEnds == nil && (isDue || waiting != nil) {
			roundEnds, underWay, waiting, isDue = o.beginRound(ctx, status, waiting), waiting, nil, false
		}
		if files != nil && ctx.Err() == nil {
			latest := *files
			latest.At, latest.Node.Status = at, status
			tell(&latest)
			o.serve(&latest, served)
			served = nil
		}
		if repeat && tick == nil {
			tick = o.clock.After(interval)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
			tick, needsStatus, isDue = nil, true, true
		case r := <-o.requests:
			if needsStatus = true; r.verify == nil {
				served = append(served, r)
			} else {
				waiting = append(waiting, r)
			}
		case r := <-roundEnds:
			if r.err != nil && ctx.Err() == nil {
				return r.err
			}
			files, roundEnds, served, needsStatus = r.files, nil, append(served, underWay...), waiting != nil
		}
	}
}

type round struct {
	files *check.Observation
	err   error
}

func (o *Observer) beginRound(ctx context.Context, status node.Status, requests []request) chan round {
	verify := map[string]bool{}
	for _, r := range requests {
		for _, identity := range r.verify {
			verify[identity] = true
		}
	}
	ends := make(chan round, 1)
	go func() {
		files, err := o.schedule.round(ctx, status, verify)
		ends <- round{files, err}
	}()
	return ends
}

func (o *Observer) serve(latest *check.Observation, requests []request) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.history = append(slices.DeleteFunc(o.history, func(old *check.Observation) bool {
		return latest.At.Sub(old.At) > historyLength
	}), latest)
	for _, r := range requests {
		r.reply <- latest
		o.stuck = false
	}
}

// Before gives the last observation up to a time, or nil if it is no longer kept.
func (o *Observer) Before(at time.Time) *check.Observation {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, observation := range slices.Backward(o.history) {
		if !observation.At.After(at) {
			return observation
		}
	}
	return nil
}

// Refresh gives an observation that begins after a delay, and in which these databases' files are verified.
// It gives nil if ctx ends or that takes too long, as on a disk that hangs.
func (o *Observer) Refresh(ctx context.Context, delay time.Duration, verify ...string) *check.Observation {
	o.mutex.Lock()
	stuck := o.stuck
	o.mutex.Unlock()
	if stuck {
		return nil
	}
	r, begin, timeout := request{verify, make(chan *check.Observation, 1)}, o.clock.After(delay), o.clock.After(patience)
	for requests := chan request(nil); ; {
		select {
		case <-begin:
			requests = o.requests
		case requests <- r:
			requests = nil
		case observation := <-r.reply:
			return observation
		case <-ctx.Done():
			return nil
		case <-timeout:
			o.mutex.Lock()
			defer o.mutex.Unlock()
			o.stuck = requests == nil && len(r.reply) == 0
			return nil
		}
	}
}
