package backup

import (
	"cmp"
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
)

// segmentsOf gives none if they cannot be listed. The check of the copy tells of that.
func segmentsOf(r node.Replica) []commitlog.Segment {
	log, _ := commitlog.List(r.Commitlog())
	return log.Segments
}

// callsAt gives the commits from the one that holds a transaction on, as far as they can be read.
func callsAt(ctx context.Context, segments []commitlog.Segment, first uint64) iter.Seq[commitlog.Call] {
	return func(yield func(commitlog.Call) bool) {
		for call, err := range commitlog.Calls(ctx, segments, func(at uint64, _ time.Time) bool { return at <= first }) {
			if err != nil || call.Next() > first && !yield(call) {
				return
			}
		}
	}
}

// callsFrom gives the first few of [callsAt].
func callsFrom(ctx context.Context, segments []commitlog.Segment, first uint64, count int) (calls []commitlog.Call) {
	for call := range callsAt(ctx, segments, first) {
		if len(calls) == count {
			break
		}
		calls = append(calls, call)
	}
	return calls
}

func isTimed(c commitlog.Call) bool { return !c.At.IsZero() }

// lastCall gives the last sound commit of a log, or the zero value.
func lastCall(ctx context.Context, segments []commitlog.Segment) (last commitlog.Call) {
	for i := len(segments) - 1; i >= 0 && last.Size == 0; i-- {
		for call := range commitlog.Calls(ctx, segments[i:i+1], func(uint64, time.Time) bool { return true }) {
			last = call
		}
	}
	return last
}

// trim takes the commit that a live node was just writing off the end of a copied commitlog.
// A start would pass over it too, but would warn of damage.
func (c *copier) trim(copied, original node.Replica) error {
	segments := segmentsOf(copied)
	if len(segments) == 0 {
		return nil
	}
	last := segments[len(segments)-1:]
	end, isTorn := max(commitlog.HeaderSize, lastCall(c.ctx, last).End()), false
	err := last[0].Read(c.ctx, commitlog.Edit{}, func(file *commitlog.File) {
		_, stop := file.CommitAt(end)
		isTorn = stop == commitlog.Short || stop == commitlog.Stub
	})
	if err != nil || !isTorn {
		return err
	}
	// It is damage, and stays, unless the node has finished that commit since.
	next := lastCall(c.ctx, segments).Next()
	if finished := callsFrom(c.ctx, segmentsOf(original), next, 1); finished == nil || finished[0].First != next {
		return nil
	}
	return c.shorten(last[0], end)
}

// shorten replaces a segment of the copy with its start, unpacked. It never writes to the file, which may be a link.
func (c *copier) shorten(s commitlog.Segment, end int64) error {
	info, err := os.Stat(s.Path)
	if err != nil {
		return err
	}
	readErr := s.Read(c.ctx, commitlog.Edit{}, func(file *commitlog.File) {
		err = c.write(s.Path+".new", file.Start(end), end, info)
	})
	if err := cmp.Or(readErr, err); err != nil {
		return err
	}
	return os.Rename(s.Path+".new", s.Path)
}

// carryOver gives a copied replica the history that was pruned from the node, out of the newest backup that has it.
func (j *job) carryOver(copied node.Replica) error {
	segments := segmentsOf(copied)
	if len(segments) == 0 || segments[0].First == 0 {
		return nil
	}
	first := segments[0].First
	own := callsFrom(j.ctx, segments[:1], first, 100)
	if timed := slices.IndexFunc(own, isTimed); timed >= 0 { // no other history has a commit of that very time
		own = own[:timed+1]
	}
	for _, b := range j.earlier {
		// A restore may have given the replica another number.
		twins, _ := b.Data().ReplicaIDs()
		for _, id := range twins {
			if !paths.Exists(filepath.Join(b.Data().Replica(id).Commitlog(), commitlog.Name(first))) {
				continue
			}
			older := segmentsOf(b.Data().Replica(id))
			theirs := callsFrom(j.ctx, older, first, len(own))
			isSame := func(a, b commitlog.Call) bool { return a.Commit == b.Commit }
			if len(theirs) > 0 && older[0].First < first && slices.EqualFunc(own[:len(theirs)], theirs, isSame) {
				return j.linkOlder(b.Data().Replica(id), copied, first, j.trusts(b))
			}
		}
	}
	return nil
}

// linkOlder takes over what a replica has of the transactions before the first, and the copy lacks.
func (c *copier) linkOlder(from, to node.Replica, first uint64, isChecked bool) error {
	var older []string
	for _, s := range segmentsOf(from) {
		if s.First < first {
			older = append(older, s.Path, s.IndexPath())
		}
	}
	snapshots, _ := snapshot.List(from.Snapshots()) // it was readable a moment ago
	for _, s := range snapshots {
		if s.Transaction < first && !s.Locked && !s.Invalid {
			older = append(older, s.Path)
		}
	}
	for _, path := range older {
		if target := string(to) + path[len(from):]; !paths.Exists(target) {
			if _, err := c.entry(path, target, []twin{{path, isChecked, true}}, 0); err != nil {
				return err
			}
		}
	}
	return nil
}
