package incident

import (
	"cmp"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/order"
	"sidenote/patterns"
)

// An Account is all that a tracker knows, at the end of saved logs.
type Account struct {
	Verdict
	// Problems are worst first, and those that are over come last. Noise is what is harmless.
	Problems, Noise []*Problem
	// Observation is nil if no node was looked at. Findings are those of its findings that are of interest.
	Observation *check.Observation
	Findings    []check.Finding
	Timeline    []*Moment
	Axis        Axis
	LastStart   time.Time

	// ConsoleUntil is the last time in a log that holds the node's stderr too.
	// FatalInFile is set if any other log held a crash or a failed start.
	ConsoleUntil time.Time
	FatalInFile  bool
	// NamesDatabase is set if an entry or the node named a database of interest.
	NamesDatabase bool
	// Duplicates counts the entries that were read more than once, Unlisted those of
	// problems that found no room, and Unplaced those left out for naming no database.
	Duplicates, Unlisted, Unplaced int64
	DroppedMoments                 int
	// Batched is set if there were too many entries to compare all with each other.
	Batched bool

	from, to time.Time
	times    [patterns.Critical + 1]histogram // by their problem's severity
}

// Series counts the entries of all problems of a severity, listed or not, in each step of the axis. It may be nil.
func (a *Account) Series(severity patterns.Severity) []int64 { return a.times[severity].series(a.Axis) }

// A Verdict sums an account up.
type Verdict struct {
	Status Status
	// Severity is the worst of the node's state and of all problems. Current leaves out the problems that are over.
	Severity, Current patterns.Severity
	// Open counts the problems that are not over, and Worst is the first of them, or nil.
	Open  int
	Worst *Problem
	// EndsInFailure is set if Worst ended the node or its start, and nothing shows that it has been up since.
	EndsInFailure bool
	// IsDown is set if the node is stopped, and ought to run. MayBeDown is set if its state cannot be seen.
	IsDown, MayBeDown bool
	// First is the problem to deal with first, or nil if to start the node or to find out its state matters more.
	First *Problem
}

// A Status says how things stand now.
type Status uint8

// The statuses.
const (
	NoVerdict Status = iota // no problem is open, but too little was seen to say that all is well
	InTrouble
	AllClear
)

// A Scope is what only the caller knows about what was looked at.
type Scope struct {
	// Unread is set if a log could not be read, or held nothing of SpacetimeDB's, and NoLines if no line was read.
	Unread, NoLines bool
	// IsCopy is set if the data directory may be a copy, in which no node ought to run.
	IsCopy bool
}

// Account ends the tracking of saved logs.
func (t *Tracker) Account(scope Scope) *Account {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now, a := t.options.Clock.Now(), &t.account
	t.settle(now)
	t.countConditions()
	for _, end := range t.logEnds {
		if !a.from.IsZero() {
			a.to = order.Later(a.to, end)
		}
	}
	for _, p := range t.problems {
		t.judge(p, now)
	}
	a.Axis, a.Problems, a.Noise = axisOver(a.from, a.to), []*Problem{}, []*Problem{}
	var dataDir string
	if o := t.observation; o != nil {
		a.Observation, a.NamesDatabase, dataDir = o, a.NamesDatabase || len(o.Databases) > 0, o.Node.DataDir
		a.Findings = slices.DeleteFunc(slices.Clone(o.Findings), func(f check.Finding) bool { return !t.selects(&f) })
	}
	for _, p := range t.ranked() {
		if p.describe(a.Axis, dataDir); endedSchedule(p.example, t.observation) {
			p.Notes = append(p.Notes, "The schedule of "+p.example.reducer+" has stopped, and a publish alone does not start it.")
		}
		a.times[p.Severity].merge(p.times)
		if p.Severity == patterns.Info {
			a.Noise = append(a.Noise, p)
		} else {
			a.Problems = append(a.Problems, p)
		}
	}
	a.Timeline, a.DroppedMoments, a.LastStart = t.timeline.folded(), t.timeline.dropped, t.timeline.lastStart()
	a.Verdict = t.verdict(scope)
	return a
}

func (t *Tracker) verdict(scope Scope) (v Verdict) {
	a, o := &t.account, t.observation
	isSure := !scope.Unread && (o != nil || !scope.NoLines) && (a.NamesDatabase || len(t.options.Select.Databases) == 0)
	if o != nil {
		v.IsDown = o.Node.State == node.Stopped && !scope.IsCopy
		v.MayBeDown = o.Node.State == node.Unknown && !scope.IsCopy
		if v.IsDown || o.Node.State == node.NotResponding {
			v.Current = patterns.Critical
		}
		isSure = isSure && !o.Incomplete && (scope.IsCopy || o.Node.State == node.Running) &&
			!slices.ContainsFunc(o.Databases, func(d check.Database) bool { return d.State != check.DatabaseOpens })
	}
	for _, p := range slices.Concat(a.Problems, a.Noise) {
		if v.Severity = max(v.Severity, p.Severity); p.State == Over || p.Severity == patterns.Info {
			continue
		}
		v.Open, v.Worst, v.Current = v.Open+1, cmp.Or(v.Worst, p), max(v.Current, p.Severity)
		// To start a node could make a critical problem worse, or any that its files show.
		canWait := v.IsDown || v.MayBeDown && p.Severity < patterns.Error
		if !canWait || p.Severity == patterns.Critical || p.lead() != nil {
			v.First = cmp.Or(v.First, p)
		}
	}
	v.Severity, v.EndsInFailure = max(v.Severity, v.Current), v.Worst != nil && v.Worst.keepsNodeDown
	if v.Current > 0 {
		v.Status = InTrouble
	} else if isSure {
		v.Status = AllClear
	}
	return v
}

func (a *Account) cover(at time.Time) {
	if !at.IsZero() && (a.from.IsZero() || at.Before(a.from)) {
		a.from = at
	}
	a.to = order.Later(a.to, at)
}

func (a *Account) noteStderr(e *annotator.Event, at time.Time) {
	fromJournal := e.Source.Kind == annotator.FromJournal || e.Source.Cursor != ""
	if fromJournal || e.Channel == annotator.Console {
		a.ConsoleUntil = order.Later(a.ConsoleUntil, at)
	}
	a.FatalInFile = a.FatalInFile || !fromJournal && IsFatal(e.Milestone)
}
