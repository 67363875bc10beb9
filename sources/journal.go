package sources

import (
	"context"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/sources/internal/journal"
)

// A JournalQuery says which records of which journal are the node's.
type JournalQuery = journal.Query

// journalSlack widens a window of time: an entry's own time is a little before
// its record's, and its first line may lie before the window.
const journalSlack = time.Minute

// SavedJournal reads what a journal holds, once.
type SavedJournal struct {
	query        JournalQuery
	since, until time.Time
	onError      func(error)
	records      atomic.Int64
	last         time.Time
}

// NewSavedJournal checks that the journal can be read. Since and until, where they are set, limit the reading to about
// that window. A unit or identifier without any record goes to onError, as does a part that cannot be read.
func NewSavedJournal(query JournalQuery, since, until time.Time, onError func(error)) (*SavedJournal, error) {
	if err := query.Check(onError); err != nil {
		return nil, err
	}
	if !since.IsZero() {
		since = since.Add(-journalSlack)
	}
	if !until.IsZero() {
		until = until.Add(journalSlack)
	}
	return &SavedJournal{query: query, since: since, until: until, onError: onError}, nil
}

// Records gives how many of the node's records have been read so far.
func (j *SavedJournal) Records() int64 { return j.records.Load() }

// Last gives the time of the last record, once reading has ended. Without any it is zero.
func (j *SavedJournal) Last() time.Time { return j.last }

// Then has files read the journal first. An entry that both hold is taken only from the files.
func (j *SavedJournal) Then(files *Saved) annotator.Source {
	files.journal = j
	return files
}

func (j *SavedJournal) read(ctx context.Context, in *annotator.Intake, log *nodeLog) {
	defer log.close()
	stream := in.Open(journalInfo(j.query, log))
	defer stream.Close()
	err := j.query.Scan(ctx, j.since, j.until, func(r *annotator.JournalRecord) {
		j.records.Add(1)
		j.last = r.Time
		stream.Record(r)
	})
	if err != nil {
		j.onError(err)
	}
}
