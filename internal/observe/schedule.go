package observe

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
)

const (
	// visitsPerRound bounds the replicas whose files are asked for changes in one round. 1,000 take four rounds.
	visitsPerRound = 250
	// A log that has changed and has fewer than firstTransactions is checked in each round, for setUpTime.
	firstTransactions = 10
	setUpTime         = 2 * time.Minute
)

// A periodicCheck is repeated although nothing seems to have changed. It rests for a
// multiple of the time that it took, so that it uses a bounded share of a core.
type periodicCheck struct {
	least, factor time.Duration
	due           time.Time
	// earliest is the time for a check that is urgent, which may take a tenth of a core.
	earliest time.Time
}

// A schedule decides what each round reads: what has changed, and what is due. It is for one goroutine.
type schedule struct {
	dir     node.Dir
	clock   *busyClock
	checker *check.Checker
	// holdsData is set once more than a node's logs have been seen.
	holdsData bool

	last                         *check.Observation
	dataCheck, host, live, sweep periodicCheck
	dirStamp, hostStamp          stamp
	replicas                     map[string]*replica // by identity
	next                         int                 // the database to visit next
	// unconfirmed has the identities, and "" for the node, whose findings changed in the last round.
	unconfirmed map[string]bool
}

type replica struct {
	stamp   replicaStamp
	changed time.Time
}

// A busyClock adds up its waits, which cost no processor time.
type busyClock struct {
	check.Clock
	waited atomic.Int64
}

func (c *busyClock) After(wait time.Duration) <-chan time.Time {
	c.waited.Add(int64(wait))
	return c.Clock.After(wait)
}

func newSchedule(dir node.Dir, options check.Options, holdsData bool) *schedule {
	clock := &busyClock{Clock: options.Clock}
	options.Clock = clock
	return &schedule{
		dir: dir, clock: clock, checker: check.NewChecker(dir, options), holdsData: holdsData,
		replicas:  map[string]*replica{},
		dataCheck: periodicCheck{factor: 2000},
		host:      periodicCheck{least: time.Minute, factor: 2000},
		live:      periodicCheck{least: 2 * interval, factor: 200},
		sweep:     periodicCheck{least: time.Minute, factor: 2000},
	}
}

func (s *schedule) isDue(p *periodicCheck) bool { return !s.clock.Now().Before(p.due) }

// timed does a periodic check's work, and sets its next time.
func (s *schedule) timed(p *periodicCheck, work func()) {
	began, waited := s.clock.Now(), s.clock.waited.Load()
	work()
	spent := s.clock.Now().Sub(began) - time.Duration(s.clock.waited.Load()-waited)
	p.due, p.earliest = s.clock.Now().Add(max(p.least, p.factor*spent)), s.clock.Now().Add(10*spent)
}

// round gives an observation in which these databases are verified.
func (s *schedule) round(ctx context.Context, status node.Status, verify map[string]bool) (*check.Observation, error) {
	var err error
	began, before := s.clock.Now(), s.last
	read := func(scope check.Scope) func() {
		return func() {
			observation, failure := s.checker.Observe(ctx, status, scope)
			s.last, err = cmp.Or(observation, s.last), cmp.Or(err, failure)
		}
	}
	// To find no data takes a look into every replica.
	if !s.holdsData && (s.dirStamp.update(0, string(s.dir)) || s.isDue(&s.dataCheck)) {
		s.timed(&s.dataCheck, func() { s.holdsData = s.dir.HoldsData() })
	}
	hostChanged := s.hostChanged(status)
	switch {
	case !s.holdsData:
		read(check.Scope{LogsOnly: true})()
	case before == nil || before.LogsOnly:
		s.timed(&s.sweep, read(check.Scope{}))
		s.host.due = s.sweep.due
	default:
		nodeChanged := status.State != before.Node.State || !status.Started.Equal(before.Node.Started)
		changed := s.visit(status)
		if nodeChanged || len(s.unconfirmed) > 0 || s.isDue(&s.live) || s.mayBeFrozen() {
			s.timed(&s.live, read(check.Scope{Live: true}))
		}
		if nodeChanged || hostChanged || s.unconfirmed[""] || s.isDue(&s.host) {
			s.timed(&s.host, read(check.Scope{Host: true}))
		}
		if nodeChanged || s.isDue(&s.sweep) {
			s.timed(&s.sweep, read(check.Scope{Replicas: s.all(), Verify: verify}))
		} else if len(changed)+len(verify) > 0 {
			read(check.Scope{Replicas: changed, Verify: verify})()
		}
	}
	if err != nil {
		return nil, err
	}
	latest := *s.last
	latest.FilesAt, s.unconfirmed = began, changedFindings(before, s.last)
	return &latest, nil
}

// mayBeFrozen brings the reading of the metrics forward, which on a large node is rare.
func (s *schedule) mayBeFrozen() bool {
	isFrozen := func(f check.Finding) bool { return f.Slug == check.Frozen }
	return !s.clock.Now().Before(s.live.earliest) &&
		(slices.ContainsFunc(s.last.Findings, isFrozen) || len(s.dir.LongCalls(s.clock.Now())) > 0)
}

func (s *schedule) hostChanged(status node.Status) bool {
	state := maphash.Comparable(seed, [2]bool{status.Space.Full(), status.Space.Low()})
	return s.hostStamp.update(state, string(s.dir), s.dir.Config(), s.dir.Metadata(), s.dir.Replicas(),
		controldb.LogPath(s.dir.ControlDB()))
}

func (s *schedule) all() map[string]bool {
	identities := map[string]bool{}
	for i := range s.last.Databases {
		identities[s.last.Databases[i].Identity] = true
	}
	maps.DeleteFunc(s.replicas, func(identity string, _ *replica) bool { return !identities[identity] })
	return identities
}

// visit asks the next few replicas' files whether they have changed. It gives the databases to check.
func (s *schedule) visit(status node.Status) map[string]bool {
	due, databases, now := maps.Clone(s.unconfirmed), s.last.Databases, s.clock.Now()
	for range min(len(databases), visitsPerRound) {
		s.next = (s.next + 1) % len(databases)
		d := &databases[s.next]
		r, isKnown := s.replicas[d.Identity]
		if !isKnown {
			r = new(replica)
			s.replicas[d.Identity] = r
		}
		mayBeOpen := status.State != node.Stopped && d.Use != check.Closed
		if r.stamp.update(s.dir.Replica(d.Replica), s.last.About(d.Identity), mayBeOpen) {
			due[d.Identity] = true
			if isKnown {
				r.changed = now
			}
		}
		// A stamp does not show the first writes to a log that the node has just begun.
		isBegun := d.LastTransaction == nil || *d.LastTransaction < firstTransactions && d.Emptied.IsZero()
		if isBegun && now.Sub(r.changed) < setUpTime {
			due[d.Identity] = true
		}
	}
	for _, skip := range s.last.Skipped {
		if skip.Reason == check.BeingPublished {
			due[skip.Database] = true
		}
	}
	delete(due, "")
	return due
}

// changedFindings gives the identities, and "" for the node, that have a finding in only one of two observations.
func changedFindings(before, after *check.Observation) map[string]bool {
	type key struct{ database, slug, subject string }
	counts, changed := map[key]int{}, map[string]bool{}
	for _, o := range []*check.Observation{cmp.Or(before, new(check.Observation)), after} {
		for _, f := range o.Findings {
			counts[key{f.Database, f.Slug, f.Path + f.Reducer + f.Table + f.Column}]++
		}
	}
	for finding, count := range counts {
		if count == 1 {
			changed[finding.database] = true
		}
	}
	return changed
}
