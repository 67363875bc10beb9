package sources

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/internal/retry"
	"sidenote/sources/internal/journal"
)

const (
	// journalSaveTime is how often the position is saved while the node logs, and journalIdleSaveTime how often while
	// only other programs log.
	journalSaveTime     = time.Second
	journalIdleSaveTime = 30 * time.Second
	// journalBatch is how many records are read between looks at the clock and the files.
	journalBatch = 1000
	// journalMaxPause bounds the pause between attempts to read a journal that fails.
	journalMaxPause = 5 * time.Second
)

const gapSlug = "sidenote-journal-gap"

// LiveJournal follows a journal, and keeps its place in a [State].
type LiveJournal struct {
	query   JournalQuery
	state   *State
	warn    func(error)
	dataDir string
	// start is where a first run begins in the journal. startTime is when it begins in the files.
	start     journal.Cursor
	startTime time.Time
	progress  atomic.Int64 // in Unix nanoseconds
}

// journalCheckpoint is a journal's section of the state.
type journalCheckpoint struct {
	// Cursor is the last record that has been dealt with, or "" before the first.
	Cursor string `json:"cursor"`
	// DataDir has been followed beside the journal since DataDirSince.
	DataDir      string    `json:"data_dir,omitempty"`
	DataDirSince time.Time `json:"data_dir_since,omitzero"`
}

// NewLiveJournal checks that the journal can be read, and notes its end for a first run that is not fromStart. If the
// node's data directory is followed too, give dataDir: the journal then leaves out the entries that the log file holds.
func NewLiveJournal(query JournalQuery, state *State, dataDir string, fromStart bool,
	warn func(error)) (_ *LiveJournal, err error) {
	if err := query.Check(warn); err != nil {
		return nil, err
	}
	j := &LiveJournal{query: query, state: state, warn: warn}
	j.progress.Store(time.Now().UnixNano())
	if dataDir != "" {
		j.dataDir = absolute(dataDir)
	}
	if !fromStart {
		j.startTime = time.Now()
		j.start, err = query.End()
	}
	return j, err
}

// Progress gives when the reader last looked at the journal, which it does every
// few seconds at least, unless a sink holds it back. Any goroutine may call it.
func (j *LiveJournal) Progress() time.Time { return time.Unix(0, j.progress.Load()) }

// Read implements [annotator.Source].
func (j *LiveJournal) Read(ctx context.Context, in *annotator.Intake) error {
	f := journalFollower{LiveJournal: j, in: in, section: "journal"}
	if j.query.Dir != "" {
		f.section += ":" + absolute(j.query.Dir)
	}
	f.tail = j.query.Tail(f.restore())
	defer f.tail.Release()
	f.nodeLog = liveNodeLog(f.dataDir, f.checkpoint.DataDirSince)
	defer f.nodeLog.close()
	f.stream = in.Open(journalInfo(j.query, f.nodeLog))
	f.save() // or what comes while we are down would count as before the first start
	if f.unsaved && f.skipsPast && !f.state.showsFailedSave() {
		in.Notice(annotator.Event{
			Time: time.Now().UTC(), Slug: gapSlug, Message: unsavedStart, Fix: unsavedStartFix,
			Source: annotator.Place{Kind: annotator.FromJournal, Path: j.query.Dir},
		})
	}
	f.follow(ctx)
	f.save() // an unfinished entry lies past the position, and is read whole next time
	return nil
}

// A journalFollower is one run of a [LiveJournal].
type journalFollower struct {
	*LiveJournal
	in      *annotator.Intake
	section string
	tail    *journal.Tail
	stream  *annotator.Stream
	nodeLog *nodeLog // or nil

	checkpoint journalCheckpoint
	// passed counts the records given to the stream, and settled the records before the checkpoint.
	passed, settled int64
	skipsPast       bool // whether this is a first start from the end
	savedAt         time.Time
	unsaved         bool // whether the sink has events past the saved position
}

func (f *journalFollower) restore() journal.Cursor {
	if !f.state.load(f.in, f.section, &f.checkpoint) && !f.state.lacksPositions() {
		f.checkpoint.Cursor, f.skipsPast = f.start.String(), !f.startTime.IsZero()
	}
	if f.checkpoint.DataDir != f.dataDir {
		f.checkpoint.DataDir, f.checkpoint.DataDirSince = f.dataDir, time.Time{}
		if f.dataDir != "" && !f.state.lacksPositions() {
			f.checkpoint.DataDirSince = f.startTime
		}
	}
	cursor, err := journal.ParseCursor(f.checkpoint.Cursor)
	if err != nil {
		f.warn(fmt.Errorf("the state's %w: %s is read from its start, so events may be repeated", err, f.query))
	}
	return cursor
}

func (f *journalFollower) follow(ctx context.Context) {
	var (
		recordAt time.Time // of the node's last record; zero once its entry has ended
		openedAt = time.Now()
		backoff  = retry.New(annotator.IdleTime, journalMaxPause)
	)
	for ctx.Err() == nil {
		f.progress.Store(time.Now().UnixNano())
		before := f.passed
		caughtUp, err := f.readBatch(ctx)
		if f.passed > before {
			recordAt = time.Now()
		}
		wait := time.Duration(0)
		if caughtUp {
			wait = 2 * annotator.IdleTime
			if !recordAt.IsZero() {
				wait = max(0, annotator.IdleTime-time.Since(recordAt))
			}
			f.stream.Safe() // hands over the whole entries; a slow sink must not count as silence
			if wait == 0 {
				f.stream.Idle()
				f.nodeLog.close()
				recordAt = time.Time{}
			}
			// libsystemd misses a folder that is made or replaced later, and a change of permissions.
			if recordAt.IsZero() && time.Since(openedAt) > journalIdleSaveTime {
				f.tail.Release()
				openedAt = time.Now()
			}
		}
		if since := time.Since(f.savedAt); since > journalIdleSaveTime || since > journalSaveTime && f.unsaved {
			f.save()
		}
		if err == nil {
			err = f.tail.Wait(wait)
		}
		if caughtUp {
			f.backOff(ctx, backoff, err)
		}
	}
}

// readBatch passes records on, and reports whether there are no more for now.
func (f *journalFollower) readBatch(ctx context.Context) (caughtUp bool, err error) {
	for n := 0; n < journalBatch && ctx.Err() == nil; n++ {
		step, ok, err := f.tail.Next()
		if !ok {
			return true, err
		}
		if step.Gap != nil {
			f.stream.Idle() // no entry goes on across a gap
			f.in.Notice(gapInJournal(f.query, step.Gap))
			f.unsaved = true
		}
		if step.Record != nil {
			f.stream.Record(step.Record)
			f.passed, f.unsaved = f.passed+1, true
		}
	}
	return false, nil
}

// backOff pauses after an error. It warns only of the first error in a row, since our warnings may go to the journal
// that is failing.
func (f *journalFollower) backOff(ctx context.Context, backoff *retry.Backoff, err error) {
	if err == nil {
		backoff.Reset()
		return
	}
	if !backoff.Retried() {
		f.warn(fmt.Errorf("cannot follow %s, and will keep trying: %w", f.query, err))
	}
	backoff.Wait(ctx)
}

func (f *journalFollower) save() {
	safe := f.stream.Safe()
	switch {
	case safe.Offset == f.passed: // no entry is open, so other programs' records can be passed too
		f.checkpoint.Cursor = f.tail.Position().String()
	case safe.Offset > f.settled && safe.Cursor != "":
		f.checkpoint.Cursor = safe.Cursor
	}
	f.settled = safe.Offset
	f.unsaved = !f.state.save(f.in, f.section, f.checkpoint) || f.settled < f.passed
	f.savedAt = time.Now()
}

func gapInJournal(query JournalQuery, gap *journal.Gap) annotator.Event {
	e := annotator.Event{
		Time: gap.Before.Time(),
		Slug: gapSlug,
		Message: fmt.Sprintf("lines may have been lost: %s no longer has the last record read, of %s, "+
			"and goes on at %s; it was vacuumed, or is another journal",
			query, gap.After.Time().Format(time.RFC3339), gap.Before.Time().Format(time.RFC3339)),
		Fix: "Read that period in the node's own log with `sidenote replay`; it has everything but stderr. " +
			"To keep more of the journal, set `Storage=persistent` and raise `SystemMaxUse=` in journald.conf.",
		Source: annotator.Place{Kind: annotator.FromJournal, Path: query.Dir, Cursor: gap.Before.String()},
	}
	if gap.Damaged {
		e.Message = fmt.Sprintf("a line may have been lost: a record of %s cannot be read", query)
		e.Fix = "Check the journal's files with `journalctl --verify`, " +
			"and read that period in the node's own log with `sidenote replay`."
	}
	return e
}
