package check

import (
	"math"
	"slices"

	"sidenote/internal/node/commitlog"
)

// The methods of recovery.
const (
	methodMend     = "mend"
	methodCut      = "cut"
	methodBlank    = "blank"
	methodSnapshot = "snapshot"
	methodSetAside = "set-aside"
	methodPutBack  = "put-back"
)

// Bounds on a plan, which has to fit on a screen or two.
const (
	maxPatches = 64
	maxSteps   = 16
)

// A plan is a change to a replica's files. Before it is offered, a start is simulated on the changed files.
type plan struct {
	method, summary string
	// view is the replica as it would be, and result is its simulated start.
	view   *replica
	result *start
	// aside are the files and folders that move to the backup.
	aside []string
	// displaced are the segments that go back to their place. They may be packed, so no start is simulated.
	displaced []commitlog.Segment
	// base, if set, is the snapshot from which a new log begins.
	base *storedSnapshot
	// blanked counts the transactions that are emptied.
	blanked uint64
	patches int // in all segments
}

func (r *replica) newPlan(method string) *plan {
	view := *r
	view.segments, view.snapshots = slices.Clone(r.segments), slices.Clone(r.snapshots)
	view.writing, view.failures = false, nil
	return &plan{method: method, view: &view}
}

// change adds an edit to a segment of the view. Any earlier cut is replaced.
func (p *plan) change(g *segment, edit commitlog.Edit, keepIndex bool) {
	p.patches += len(edit.Patches)
	edit.Patches = slices.Concat(g.edit.Patches, edit.Patches)
	changed := &segment{Segment: g.Segment, edit: edit, noIndex: g.noIndex || !keepIndex}
	if changed.noIndex && !g.noIndex {
		p.aside = append(p.aside, g.IndexPath())
	}
	p.view.segments[slices.Index(p.view.segments, g)] = changed
}

// dropFrom sets aside the segments that begin with a transaction or later, with any leftover indexes.
func (p *plan) dropFrom(first uint64) {
	p.view.segments = slices.DeleteFunc(p.view.segments, func(g *segment) bool {
		if g.First >= first {
			p.aside = append(p.aside, g.Path, g.IndexPath())
		}
		return g.First >= first
	})
	for _, g := range p.view.listing.Gone {
		if g.First >= first {
			p.aside = append(p.aside, g.IndexPath())
		}
	}
}

func (p *plan) dropSnapshots(unwanted func(*storedSnapshot) bool) {
	p.view.snapshots = slices.DeleteFunc(p.view.snapshots, func(s *storedSnapshot) bool {
		if unwanted(s) {
			p.aside = append(p.aside, s.Path)
		}
		return unwanted(s)
	})
}

// unlock sets aside the lock of a snapshot.
func (p *plan) unlock(s *storedSnapshot) {
	unlocked := *s
	unlocked.Locked = false
	p.view.snapshots[slices.Index(p.view.snapshots, s)], p.aside = &unlocked, append(p.aside, s.LockPath())
}

// gapEnd is the start of the next run, or else the end of the segment.
func (p runEnd) gapEnd() commitlog.Entry {
	if len(p.runs) > 1 {
		return commitlog.Entry{Transaction: p.runs[1].First, Position: p.runs[1].Start}
	}
	return commitlog.Entry{Position: p.segment.length}
}

func (r *replica) mend(p runEnd) (patches []commitlog.Patch, reached commitlog.Entry) {
	r.probe(p.segment)
	from := commitlog.Entry{Transaction: p.run().Next, Position: p.run().End}
	r.read(p.segment, func(file *commitlog.File) { patches, reached = file.Mend(from, p.gapEnd().Position) })
	return patches, reached
}

// mendFrom repairs a segment from the end of a run on, as far as the method allows, and up to a transaction.
// It reports whether it changed anything.
func (p *plan) mendFrom(from runEnd, limit uint64) bool {
	g := p.view.probe(from.segment)
	if g.edit.CutFrom != g.edit.CutTo { // a cut has moved the positions
		return false
	}
	var patches []commitlog.Patch
	keepIndex := true
	for i := 0; i < len(from.runs) && from.runs[i].Next < limit && p.patches+len(patches) < maxPatches; i++ {
		here := runEnd{g, from.runs[i:]}
		if to, ok := here.strayBytes(); ok && !g.compressed {
			cut := commitlog.Edit{Patches: patches, CutFrom: here.run().End, CutTo: to}
			p.change(g, cut, keepIndex && to == g.length)
			return true
		}
		if !here.broken() {
			break
		}
		mended, reached := p.view.mend(here)
		patches = append(patches, mended...)
		if g.compressed { // one flipped bit in a frame can explain several gaps
			break
		}
		end := here.gapEnd()
		if reached == end {
			continue
		}
		if next := limitOf(g, p.view.segments); len(here.runs) == 1 && next != math.MaxUint64 {
			end.Transaction = next
		}
		blank, ok := commitlog.Blank(reached, end)
		if !ok || p.method != methodBlank || reached.Transaction <= p.view.setUpTransaction() {
			break
		}
		patches, keepIndex = append(patches, blank...), false
		p.blanked += end.Transaction - reached.Transaction
	}
	if len(patches) > 0 {
		p.change(g, commitlog.Edit{Patches: patches}, keepIndex)
	}
	return len(patches) > 0
}

// strayBytes gives the end of the bytes after a run, if they are a repeated commit or the stub of a torn write.
func (p runEnd) strayBytes() (end int64, ok bool) {
	run := p.run()
	if run.Stop == commitlog.Jump {
		return run.Claimed.End(), run.Claimed.First == run.Tail.First && run.Claimed.Checksum == run.Tail.Checksum
	}
	return p.gapEnd().Position, len(p.runs) > 1 && p.runs[1].First == run.Next
}

// limitOf is the first transaction of the next segment. The last segment has no limit.
func limitOf(g *segment, segments []*segment) uint64 {
	if next := slices.Index(segments, g) + 1; next < len(segments) {
		return segments[next].First
	}
	return math.MaxUint64
}

// step removes what is in the way of a start, and reports whether it could.
func (p *plan) step(s *start) bool {
	o := s.obstacle
	switch o.slug {
	case "":
		return s.tail.broken() && p.mendFrom(s.tail, limitOf(s.tail.segment, s.segments))
	case badSnapshot, invalidNameTaken, foreignData:
		p.dropSnapshots(func(other *storedSnapshot) bool { return other == o.snapshot })
		return o.snapshot != nil
	case badHeader:
		if p.mendHeader(o.segment, p.view.runs(o.segment, o.segment.beginning())) {
			return true
		}
	case badCommit, noFirstCommit, outOfOrder:
		if p.mendFrom(o.runEnd, limitOf(o.segment, s.segments)) {
			return true
		}
	case missingHistory:
	default:
		return false
	}
	return p.method == methodCut && p.cut(o)
}

// mendHeader rewrites a segment's header. In a compressed segment, the commits show best which bit is wrong.
func (p *plan) mendHeader(g *segment, runs []commitlog.Run) bool {
	if !g.edit.IsZero() {
		return false
	}
	if g.compressed && g.header != commitlog.BadTable && p.mendFrom(runEnd{g, runs}, runs[0].Next+1) {
		return true
	}
	var patches []commitlog.Patch
	p.view.read(g, func(file *commitlog.File) { patches = file.MendHeader() })
	if patches != nil {
		p.change(g, commitlog.Edit{Patches: patches}, true)
	}
	return patches != nil
}

// cut ends the log before an obstacle.
func (p *plan) cut(o obstacle) bool {
	g := o.segment
	switch {
	case o.slug == badHeader, o.slug == missingHistory, g.compressed, o.run().End == commitlog.HeaderSize:
		p.dropFrom(g.First)
	case g.edit.CutFrom != g.edit.CutTo:
		return false
	default:
		p.change(g, commitlog.Edit{CutFrom: o.run().End, CutTo: g.Size}, false)
		p.dropFrom(g.First + 1)
	}
	return true
}

// complete takes steps until the database starts with all that the method can save, and reports whether it does.
func (p *plan) complete() bool {
	for range maxSteps {
		if p.result = p.view.predict(); len(p.view.failures) == 0 && p.step(p.result) {
			continue
		}
		if p.method == methodCut { // the start would mark them invalid, and a later check would report a new loss
			p.dropSnapshots(func(s *storedSnapshot) bool { return s.Transaction >= p.result.end })
		}
		return p.result.succeeds() && len(p.view.failures) == 0
	}
	return false
}
