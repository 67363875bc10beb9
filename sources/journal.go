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
	savedAt         time.Time
	recordAt        time.Time // of the node's last record; zero once its entry has ended
	unsaved         bool      // whether the sink has events past the saved position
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
	cursor, skipsPast := j.restore()
	j.tail = j.query.Tail(cursor, j.takeRecord, j.takeGap)
	defer j.tail.Release()
	j.nodeLog = liveNodeLog(j.dataDir, j.checkpoint.DataDirSince)
	defer j.nodeLog.close()
	j.stream = in.Open(journalInfo(j.query, j.nodeLog))
	j.save() // otherwise a restart would be a first start again, and skip what was logged meanwhile
	if j.unsaved && skipsPast && !j.state.showsFailedSave() {
		in.Notice(annotator.Event{
			Time: time.Now().UTC(), Slug: journal.GapSlug, Message: unsavedStart, Fix: unsavedStartFix,
			Source: annotator.Place{Kind: annotator.FromJournal, Path: j.query.Dir},
		})
	}
	j.follow(ctx)
	j.save() // an unfinished entry lies past the position, and is read whole next time
	return nil
}

// restore gives the cursor to read on from, and whether this is a first start from the end.
func (j *LiveJournal) restore() (_ journal.Cursor, skipsPast bool) {
	if !j.state.load(j.in, j.section, &j.checkpoint) && !j.state.lacksPositions.Load() {
		j.checkpoint.Cursor, skipsPast = j.start.String(), !j.startTime.IsZero()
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
	return cursor, skipsPast
}

func (j *LiveJournal) takeRecord(record *annotator.JournalRecord) {
	j.stream.Record(record)
	j.passed, j.unsaved, j.recordAt = j.passed+1, true, time.Now()
}

func (j *LiveJournal) takeGap(gap annotator.Event) {
	j.stream.Idle() // no entry goes on across a gap
	j.in.Notice(gap)
	j.unsaved = true
}

func (j *LiveJournal) follow(ctx context.Context) {
	openedAt, backoff := time.Now(), retry.New(annotator.IdleTime, journalMaxPause)
	for ctx.Err() == nil {
		j.noteProgress()
		caughtUp, err := j.readBatch(ctx)
		var wait time.Duration
		if caughtUp {
			wait = j.endQuietEntry()
		}
		// libsystemd misses a folder that is made or replaced later, and a change of permissions.
		if caughtUp && j.recordAt.IsZero() && time.Since(openedAt) > journalIdleSaveTime {
			j.tail.Release()
			openedAt = time.Now()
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
		if ok, err := j.tail.Next(); !ok {
			return true, err
		}
	}
	return false, nil
}

// endQuietEntry ends the last entry once no record has followed it. It gives how long to wait for further records.
func (j *LiveJournal) endQuietEntry() time.Duration {
	if j.recordAt.IsZero() {
		return 2 * annotator.IdleTime
	}
	wait := max(0, annotator.IdleTime-time.Since(j.recordAt))
	j.stream.Safe() // hands over the whole entries; a slow sink must not count as silence
	if wait == 0 {
		j.stream.Idle()
		j.nodeLog.close()
		j.recordAt = time.Time{}
	}
	return wait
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
