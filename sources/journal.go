package sources

import (
	"context"
	"fmt"
	"time"

	"sidenote/annotator"
	"sidenote/internal/paths"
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

// A JournalQuery says which records of which journal are the node's.
type JournalQuery = journal.Query

// LiveJournal follows a journal, and keeps its place in a [State].
type LiveJournal struct {
	activity
	query   JournalQuery
	state   *State
	warn    func(error)
	dataDir string
	// start is where a first run begins in the journal. startTime is when it begins in the files.
	start     journal.Cursor
	startTime time.Time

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
	j := &LiveJournal{query: query, state: state, warn: warn, section: "journal"}
	if query.Dir != "" {
		j.section += ":" + paths.Absolute(query.Dir)
	}
	j.noteProgress()
	if dataDir != "" {
		j.dataDir = paths.Absolute(dataDir)
	}
	if !fromStart {
		j.startTime = time.Now()
		j.start, err = query.End()
	}
	return j, err
}

// Read implements [annotator.Source]. It may be called once.
func (j *LiveJournal) Read(ctx context.Context, in *annotator.Intake) error {
	j.in = in
	j.tail = j.query.Tail(j.restore())
	defer j.tail.Release()
	j.nodeLog = liveNodeLog(j.dataDir, j.checkpoint.DataDirSince)
	defer j.nodeLog.close()
	j.stream = in.Open(journalInfo(j.query, j.nodeLog))
	j.save() // otherwise a restart would be a first start again, and skip what was logged meanwhile
	if j.unsaved && j.skipsPast && !j.state.showsFailedSave() {
		in.Notice(annotator.Event{
			Time: time.Now().UTC(), Slug: gapSlug, Message: unsavedStart, Fix: unsavedStartFix,
			Source: annotator.Place{Kind: annotator.FromJournal, Path: j.query.Dir},
		})
	}
	j.follow(ctx)
	j.save() // an unfinished entry lies past the position, and is read whole next time
	return nil
}

func (j *LiveJournal) restore() journal.Cursor {
	if !j.state.load(j.in, j.section, &j.checkpoint) && !j.state.lacksPositions.Load() {
		j.checkpoint.Cursor, j.skipsPast = j.start.String(), !j.startTime.IsZero()
	}
	if j.checkpoint.DataDir != j.dataDir {
		j.checkpoint.DataDir, j.checkpoint.DataDirSince = j.dataDir, time.Time{}
		if j.dataDir != "" && !j.state.lacksPositions.Load() {
			j.checkpoint.DataDirSince = j.startTime
		}
	}
	cursor, err := journal.ParseCursor(j.checkpoint.Cursor)
	if err != nil {
		j.warn(fmt.Errorf("the state's %w: %s is read from its start, so events may be repeated", err, j.query))
	}
	return cursor
}

func (j *LiveJournal) follow(ctx context.Context) {
	var (
		recordAt time.Time // of the node's last record; zero once its entry has ended
		openedAt = time.Now()
		backoff  = retry.New(annotator.IdleTime, journalMaxPause)
	)
	for ctx.Err() == nil {
		j.noteProgress()
		before := j.passed
		caughtUp, err := j.readBatch(ctx)
		if j.passed > before {
			recordAt = time.Now()
		}
		wait := time.Duration(0)
		if caughtUp {
			wait = 2 * annotator.IdleTime
			if !recordAt.IsZero() {
				wait = max(0, annotator.IdleTime-time.Since(recordAt))
			}
			j.stream.Safe() // hands over the whole entries; a slow sink must not count as silence
			if wait == 0 {
				j.stream.Idle()
				j.nodeLog.close()
				recordAt = time.Time{}
			}
			// libsystemd misses a folder that is made or replaced later, and a change of permissions.
			if recordAt.IsZero() && time.Since(openedAt) > journalIdleSaveTime {
				j.tail.Release()
				openedAt = time.Now()
			}
		}
		if since := time.Since(j.savedAt); since > journalIdleSaveTime || since > journalSaveTime && j.unsaved {
			j.save()
		}
		if err == nil {
			err = j.tail.Wait(wait)
		}
		if caughtUp {
			j.backOff(ctx, backoff, err)
		}
	}
}

// readBatch passes records on, and reports whether there are no more for now.
func (j *LiveJournal) readBatch(ctx context.Context) (caughtUp bool, err error) {
	for n := 0; n < journalBatch && ctx.Err() == nil; n++ {
		step, ok, err := j.tail.Next()
		if !ok {
			return true, err
		}
		if step.Gap != nil {
			j.stream.Idle() // no entry goes on across a gap
			j.in.Notice(gapInJournal(j.query, step.Gap))
			j.unsaved = true
		}
		if step.Record != nil {
			j.stream.Record(step.Record)
			j.passed, j.unsaved = j.passed+1, true
		}
	}
	return false, nil
}

// backOff pauses after an error. It warns only of the first error in a row, since our warnings may go to the journal
// that is failing.
func (j *LiveJournal) backOff(ctx context.Context, backoff *retry.Backoff, err error) {
	if err == nil {
		backoff.Reset()
		return
	}
	if !backoff.Retried() {
		j.warn(fmt.Errorf("cannot follow %s, and will keep trying: %w", j.query, err))
	}
	backoff.Wait(ctx)
}

func (j *LiveJournal) save() {
	safe := j.stream.Safe()
	switch {
	case safe.Offset == j.passed: // no entry is open, so other programs' records can be passed too
		j.checkpoint.Cursor = j.tail.Position().String()
	case safe.Offset > j.settled && safe.Cursor != "":
		j.checkpoint.Cursor = safe.Cursor
	}
	j.settled = safe.Offset
	j.unsaved = !j.state.save(j.in, j.section, j.checkpoint) || j.settled < j.passed
	j.savedAt = time.Now()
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
