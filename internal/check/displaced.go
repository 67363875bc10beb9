package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// findPartialCopy looks for a file that a copy was still writing, unless a later copy or the node has got past it.
func (v *assessment) findPartialCopy() bool {
	for _, path := range v.listing.Partial {
		name := strings.TrimSuffix(filepath.Base(path)[1:], filepath.Ext(path))
		whole, stopped := filepath.Join(v.path.Commitlog(), name), paths.Modified(path)
		if !paths.Exists(whole) || len(v.segments) == 0 ||
			stopped.After(v.segments[len(v.segments)-1].Modified) && stopped.UnixNano() > paths.Born(whole) {
			v.find(copyUnfinished, path, "This is the part of %s that rsync had written when it stopped.", name)
			return true
		}
	}
	return false
}

// findDisplaced looks for segments that the start needs, but that were packed, renamed or moved into a folder.
func (v *assessment) findDisplaced(s *start) bool {
	lacksHistory := s.obstacle.slug == missingHistory || s.end == 0
	needed := slices.DeleteFunc(slices.Clone(v.listing.Displaced), func(d commitlog.Segment) bool {
		isThere := len(v.segments) > 0 && v.segmentOf(d.First).First == d.First &&
			v.segmentOf(d.First).Size > commitlog.HeaderSize
		if isThere || d.First < s.end && !lacksHistory {
			return true
		}
		_, isSegment := d.FirstCommit()
		return !isSegment
	})
	slices.SortStableFunc(needed, func(a, b commitlog.Segment) int { return cmp.Compare(a.First, b.First) })
	if len(needed) == 0 || needed[0].First != s.end && !lacksHistory {
		return false
	}
	f := v.find(segmentDisplaced, needed[0].Path, "This holds the transactions from %d on, but the node reads only %s.",
		needed[0].First, filepath.Join(v.path.Commitlog(), commitlog.Name(needed[0].First)))
	if f.needsStop = true; len(needed) > 1 {
		f.Detail += " " + text.Plural(len(needed)-1, "more file is", "more files are") + " out of place too."
	}
	// Of two files for one place, only the operator knows which is right.
	isTwice := func(a, b commitlog.Segment) bool { return a.First == b.First }
	if len(slices.CompactFunc(slices.Clone(needed), isTwice)) == len(needed) {
		p := v.newPlan(methodPutBack)
		p.displaced = needed
		p.summary = "Put the segments where the node reads them. This loses nothing. Then check again."
		v.offer(f, p)
	}
	return true
}

// findDisplacedAndDropped looks for such a segment whose transactions a start has since given to others.
func (v *assessment) findDisplacedAndDropped(s *start) {
	for _, d := range v.listing.Displaced {
		if !s.succeeds() || d.First >= s.end || !slices.Contains(v.recent(s.segments), v.segmentOf(d.First)) {
			continue
		}
		g, present := v.probe(v.segmentOf(d.First)), commitlog.Commit{}
		if g.First == d.First {
			v.read(g, func(file *commitlog.File) { present, _ = file.CommitAt(commitlog.HeaderSize) })
		}
		dropped, isSegment := d.FirstCommit()
		isReused := g.First <= d.First && d.First < survivorsIn(v.runs(g, g.lastIndexed)).next
		if !isSegment || !isReused || dropped.Checksum == 0 || dropped.Checksum == present.Checksum {
			continue
		}
		f := v.find(SegmentsOverlap, d.Path, "This holds transactions from %d on. An earlier start did not read "+
			"it under this name, and has used their numbers again.", d.First)
		if p := v.newPlan(methodPutBack); g.First == d.First {
			p.dropFrom(d.First)
			p.dropSnapshots(func(c *storedSnapshot) bool { return c.Transaction >= d.First })
			p.displaced = []commitlog.Segment{d}
			p.summary = fmt.Sprintf("Go back to the dropped transactions. This loses the %s written since. "+
				"Then check again.", text.Count(s.end-d.First, "transaction"))
			v.offer(f, p)
			f.Commands = nil // which history is worth more, only the operator knows
		}
		return
	}
}
