package check

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sort"
	"syscall"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
)

// A replica is one database's files, as they were listed at one moment. It reads each on demand, and once.
type replica struct {
	*round
	database controldb.Database
	path     node.Replica
	use      Use
	// writing is set if a node has it open, or may have, so that its newest files may be unfinished.
	writing bool

	segments  []*segment
	snapshots []*storedSnapshot
	listing   commitlog.Listing
	// failures are the reads that failed. Nothing that rests on one may be reported.
	failures []error
}

type segment struct {
	commitlog.Segment
	edit    commitlog.Edit
	noIndex bool

	probed     bool
	header     commitlog.HeaderState
	compressed bool
	length     int64 // after decompression
	// lastIndexed is the last entry of its index that is right, or else its beginning.
	lastIndexed commitlog.Entry
	// lastClaimed is the last entry that is plausible, and no other commit contradicts.
	lastClaimed commitlog.Entry
	scan        commitlog.Scan // the one that began earliest
}

func (s *segment) beginning() commitlog.Entry {
	return commitlog.Entry{Transaction: s.First, Position: commitlog.HeaderSize}
}

type storedSnapshot struct {
	snapshot.Snapshot
	verified *snapshot.Result
}

// listReplica lists the snapshots first, so that on a live node none is newer than the log.
func (c *round) listReplica(database controldb.Database) *replica {
	r := &replica{round: c, database: database, path: c.dir.Replica(database.Replica)}
	r.use = c.useOf(database.Identity, r.path)
	// What was moved away is not being written here. On a copy, no node is known to run.
	r.writing = (r.use == Open || r.use == UseUnknown && c.status.Answered) && paths.Exists(r.path.Lock())
	snapshots, snapshotsErr := snapshot.List(r.path.Snapshots())
	for _, s := range snapshots {
		r.snapshots = append(r.snapshots, &storedSnapshot{Snapshot: s})
	}
	log, segmentsErr := commitlog.List(r.path.Commitlog())
	for _, s := range log.Segments {
		r.segments = append(r.segments, &segment{Segment: s})
	}
	r.listing = log
	for _, err := range []error{snapshotsErr, segmentsErr} {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) { // the prediction reports those
			r.fail(err)
		}
	}
	return r
}

// sameFiles reports whether two listings show no write between them.
func (r *replica) sameFiles(other *replica) bool {
	return slices.EqualFunc(r.segments, other.segments, func(a, b *segment) bool { return a.Segment == b.Segment }) &&
		slices.EqualFunc(r.snapshots, other.snapshots, func(a, b *storedSnapshot) bool {
			return a.Snapshot == b.Snapshot
		})
}

func (r *replica) fail(err error) {
	if err != nil {
		r.failures = append(r.failures, err)
	}
}

// read opens a segment for the time of a call.
func (r *replica) read(s *segment, use func(*commitlog.File)) {
	r.fail(s.Read(r.ctx, s.edit, func(file *commitlog.File) {
		file.Progress = r.advance
		use(file)
	}))
}

// index gives a segment's index as the node sees it, which opens it for writing too.
func (r *replica) index(s *segment) []commitlog.Entry {
	if s.noIndex || r.user.Denied(s.IndexPath(), node.Read|node.Write) {
		return nil
	}
	index, err := s.ReadIndex()
	r.fail(err)
	return index
}

// probe reads a segment's header and index.
func (r *replica) probe(s *segment) *segment {
	if s.probed {
		return s
	}
	s.probed, s.lastIndexed = true, s.beginning()
	index := r.index(s)
	r.read(s, func(file *commitlog.File) {
		s.header, s.compressed, s.length = file.Header, file.Compressed, file.Size
		if entry, found := file.LastSound(index); found {
			s.lastIndexed = entry
		}
		claim := lastPlausible(s.beginning(), index)
		if _, stop := file.CommitAt(claim.Position); stop != commitlog.Sound {
			s.lastClaimed = claim
		}
	})
	return s
}

// lastPlausible gives the last entry before the index turns to noise, or the zero Entry.
func lastPlausible(previous commitlog.Entry, index []commitlog.Entry) (last commitlog.Entry) {
	const maxPosition = 1 << 40
	beginning := previous
	for _, entry := range index {
		if entry.Transaction < previous.Transaction || entry.Position < beginning.Position ||
			entry.Position > maxPosition || entry.Transaction-beginning.Transaction > uint64(entry.Position) {
			break
		}
		previous, last = entry, entry
	}
	return last
}

// seek gives the place from which the node reads a segment, to get to a transaction.
func (r *replica) seek(s *segment, transaction uint64) commitlog.Entry {
	if transaction <= s.First {
		return s.beginning()
	}
	index := r.index(s)
	after := slices.IndexFunc(index, func(e commitlog.Entry) bool { return e.Transaction > transaction })
	if after >= 0 {
		index = index[:after]
	}
	place := s.beginning()
	if len(index) > 0 {
		r.read(s, func(file *commitlog.File) {
			if entry := index[len(index)-1]; file.Points(entry) {
				place = entry
			}
		})
	}
	return place
}

// runs gives at least one run, from a sound commit or the segment's beginning to its end.
func (r *replica) runs(s *segment, from commitlog.Entry) []commitlog.Run {
	at := slices.IndexFunc(s.scan.Runs, func(run commitlog.Run) bool {
		return run.Start == from.Position || run.Start < from.Position && from.Position < run.End
	})
	if at >= 0 {
		return s.scan.Runs[at:]
	}
	scan := commitlog.Scan{Runs: []commitlog.Run{{Stop: commitlog.End}}} // if the read fails
	r.read(s, func(file *commitlog.File) { scan = file.Scan(from) })
	if s.scan.Runs == nil || from.Position < s.scan.Runs[0].Start {
		s.scan = scan
	}
	return scan.Runs
}

// verify checks a snapshot's hashes. One that the node's user may not read counts as incomplete.
func (r *replica) verify(s *storedSnapshot) snapshot.Result {
	if s.verified != nil {
		return *s.verified
	}
	denied := func(path string) bool {
		for folder := filepath.Dir(path); len(folder) >= len(s.Path); folder = filepath.Dir(folder) {
			if r.user.Denied(folder, node.Search) {
				return true
			}
		}
		return r.user.Denied(path, node.Read)
	}
	result, err := s.Verify(r.ctx, denied, r.advance)
	if err == nil && result.State == snapshot.OtherFormat {
		err = &fs.PathError{Op: "read", Path: result.Path, Err: errUnknownFormat}
	}
	if err != nil {
		r.fail(err)
		return snapshot.Result{State: snapshot.OtherFormat}
	}
	s.verified = &result
	return result
}

var errUnknownFormat = errors.New("its format is unknown")

// isOwnAndSound reports whether a snapshot could serve this database.
func (r *replica) isOwnAndSound(s *storedSnapshot) bool {
	result := r.verify(s)
	return result.State == snapshot.Sound && result.Identity == r.database.Identity
}

// isFresh reports whether a snapshot may be ahead of the log only because a live node has yet to write the rest.
func (r *replica) isFresh(s *storedSnapshot) bool {
	return r.writing && r.now.Sub(s.Written()) < time.Minute
}

// isLeftLocked reports whether a snapshot's lock is a leftover, and not that of a node that is writing it now.
func (r *replica) isLeftLocked(s *storedSnapshot) bool {
	if !s.Locked || !r.writing {
		return s.Locked
	}
	lockedAt := cmp.Or(paths.Modified(s.LockPath()), r.now) // it may just have been released
	return lockedAt.Before(cmp.Or(r.status.Started, r.now.Add(-time.Hour)))
}

func (r *replica) isDeep(path string) bool { return r.Deep && !r.Checked[path] }

// recent gives the segments that a check looks into although the start does not: the newest few, or all if it is deep.
func (r *replica) recent(segments []*segment) []*segment {
	const few = 16
	first := max(0, len(segments)-few)
	if deep := slices.IndexFunc(segments, func(g *segment) bool { return r.isDeep(g.Path) }); deep >= 0 {
		first = min(first, deep)
	}
	return segments[first:]
}

// segmentOf gives the segment that should hold a transaction.
func (r *replica) segmentOf(transaction uint64) *segment {
	after := sort.Search(len(r.segments), func(i int) bool { return r.segments[i].First > transaction })
	return r.segments[max(after-1, 0)]
}

// timeFrom gives the time of a transaction, or of one soon after it, or zero.
func (r *replica) timeFrom(transaction uint64) (at time.Time) {
	rest := r.segments[slices.Index(r.segments, r.segmentOf(transaction)):]
	for _, g := range rest[:min(len(rest), 3)] { // small segments may each hold just one step of the set-up
		if at.IsZero() {
			from := r.seek(g, transaction)
			r.read(g, func(file *commitlog.File) { at = file.TimeAt(from.Position, transaction) })
		}
	}
	return at
}
