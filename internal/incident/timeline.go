package incident

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

const (
	// maxMoments bounds the timeline, which keeps the latest.
	maxMoments = 1000
	// publishSpan is how long after a publish an error is put down to it,
	// unless the same error was there in the quietSpan before.
	publishSpan = 2 * time.Second
	quietSpan   = time.Minute
)

// A Moment is a start, a stop, a publish or a crash, or several equal ones in a row.
type Moment struct {
	Kind annotator.Milestone `json:"kind"`
	When
	Count    int64  `json:"count"`
	Last     When   `json:"last,omitzero"`
	Host     string `json:"host,omitempty"`
	Database string `json:"database,omitempty"`
	// Problem and Title name the cause of a crash or a failed start.
	Problem string `json:"problem,omitempty"`
	Title   string `json:"title,omitempty"`
	// Abrupt marks a start after a run whose end was not logged.
	Abrupt bool `json:"abrupt,omitempty"`
	// SetOff are the slugs of the entries that came of it, and Groups are their problems.
	SetOff Tally `json:"set_off,omitempty"`
	Groups Tally `json:"-"`

	log   logKey
	owner owner
	// inModuleLog is set for a publish that the module's log tells of, and merged if the node's log does too.
	inModuleLog, merged bool
}

// A timeline holds moments in order of time.
type timeline struct {
	moments []*Moment
	dropped int
}

func (t *timeline) add(entries []*entry, selector *annotator.Selector) {
	before := len(t.moments)
	for _, e := range entries {
		if e.Milestone == "" || !e.selected || selector.Excludes(e.identity) {
			continue
		}
		m := &Moment{Kind: e.Milestone, When: e.when(), Count: 1, Host: e.log.host, Database: e.database(), log: e.log}
		if e.Severity != 0 && IsFatal(e.Milestone) {
			m.Problem, m.Title = e.name(), TitleOf(e.event())
		}
		m.owner, m.inModuleLog = e.owner, e.InModule
		t.moments = append(t.moments, m)
	}
	if len(t.moments) > before {
		slices.SortStableFunc(t.moments, func(a, b *Moment) int { return a.At().Compare(b.At()) })
		t.mergePublishes()
	}
}

// mergePublishes makes one moment of a publish that both the module's log and the node's tell of.
func (t *timeline) mergePublishes() {
	kept := t.moments[:1]
	for _, m := range t.moments[1:] {
		last := kept[len(kept)-1]
		if m.Kind != annotator.Publish || last.Kind != m.Kind || last.inModuleLog == m.inModuleLog || last.merged ||
			m.merged || m.At().Sub(last.At()) > transportDelay || !agree(m.Database, last.Database) {
			kept = append(kept, m)
			continue
		}
		last.owner, last.inModuleLog, last.merged = cmp.Or(last.owner, m.owner), true, true
		last.Database = last.owner.database()
	}
	t.moments = kept
}

func (t *timeline) trim() {
	if excess := len(t.moments) - maxMoments; excess > 0 {
		t.moments, t.dropped = slices.Clone(t.moments[excess:]), t.dropped+excess
	}
}

// before gives the moments up to an entry's time. Only the latest are of use to a search.
func (t *timeline) before(e *entry) []*Moment {
	end := sort.Search(len(t.moments), func(i int) bool { return t.moments[i].At().After(e.at) })
	return t.moments[max(0, end-maxMoments):end]
}

// runAt gives the start of the run that wrote an entry, and how the run before it ended.
func (t *timeline) runAt(e *entry) (start, before *Moment) {
	for _, m := range slices.Backward(t.before(e)) {
		switch {
		case !m.log.sameNode(e.log), m.Kind == annotator.FailedStart:
		case start != nil:
			return start, m
		case m.Kind == annotator.Start:
			start = m
		}
	}
	return start, nil
}

// blamePublishes ties errors, in order of time, to the publish that set them off.
func (t *timeline) blamePublishes(entries []*entry) {
	if !slices.ContainsFunc(t.moments, func(m *Moment) bool { return m.Kind == annotator.Publish }) {
		return
	}
	unprovoked := map[string]time.Time{}
	for _, e := range entries {
		if e.Severity == 0 || e.Milestone != "" || e.echoOf != nil || e.damage != 0 || !e.timed || !e.selected {
			continue
		}
		last, seen := unprovoked[e.group]
		if publish := t.publishBefore(e); publish != nil && (!seen || e.at.Sub(last) > quietSpan) {
			e.setOwner(cmp.Or(e.owner, publish.owner))
			e.blame(publish)
		} else {
			unprovoked[e.group] = e.at
		}
	}
}

func (t *timeline) publishBefore(e *entry) *Moment {
	for _, m := range slices.Backward(t.before(e)) {
		switch {
		case e.at.Sub(m.At()) > publishSpan:
			return nil
		case !m.log.sameNode(e.log):
		case m.Kind == annotator.Start:
			return nil
		case m.Kind == annotator.Publish && agree(m.Database, e.database()):
			return m
		}
	}
	return nil
}

func (e *entry) blame(m *Moment) {
	e.trigger = m
	if e.Severity > patterns.Info {
		m.SetOff.add(e.name())
		m.Groups.add(e.group)
	}
}

// upAfter gives the first start that follows a crash or a failed start, or else the first other sign of life.
func (t *timeline) upAfter(e *entry) (sign *Moment) {
	for _, m := range t.moments {
		// An entry with no time at all has a place in its own log only.
		if !IsFatal(m.Kind) && m.log.sameNode(e.log) && m.At().After(e.at) &&
			(!e.at.IsZero() || m.log.name == e.log.name) {
			if m.Kind == annotator.Start {
				return m
			}
			sign = cmp.Or(sign, m)
		}
	}
	return sign
}

// publishAfter gives the first publish of an entry's database since the entry, or nil.
// No client can write to a module's log, so only its word counts where that is to be had.
func (t *timeline) publishAfter(e *entry) *Moment {
	for _, m := range t.moments {
		if m.Kind == annotator.Publish && m.At().After(e.at) && m.Database != "" && m.Database == e.database() &&
			(m.inModuleLog || e.log.dataDir == "") {
			return m
		}
	}
	return nil
}

func (t *timeline) endsWithStop() bool {
	return len(t.moments) > 0 && t.moments[len(t.moments)-1].Kind == annotator.Stop
}

func (t *timeline) lastStart() time.Time {
	for _, m := range slices.Backward(t.moments) {
		if m.Kind == annotator.Start {
			return m.At()
		}
	}
	return time.Time{}
}

// folded gives the timeline with each row of equal failures as one moment.
func (t *timeline) folded() []*Moment {
	folded := []*Moment{}
	running := map[string]bool{}
	for _, m := range t.moments {
		m.SetOff.sort()
		m.Groups.sort()
		m.Abrupt = m.Kind == annotator.Start && running[m.Host]
		if m.Kind != annotator.FailedStart { // it may have failed because the node was running
			running[m.Host] = m.Kind == annotator.Start || m.Kind == annotator.Publish
		}
		if n := len(folded) - 1; n >= 0 && folded[n].Kind == m.Kind && folded[n].Host == m.Host {
			if m.Kind == annotator.Stop {
				continue // the node and systemd both tell of one stop
			}
			if IsFatal(m.Kind) && m.SetOff == nil && folded[n].Problem == m.Problem {
				folded[n].Count, folded[n].Last = folded[n].Count+1, m.When
				continue
			}
		}
		folded = append(folded, m)
	}
	return folded
}
