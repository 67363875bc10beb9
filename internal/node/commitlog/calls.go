package commitlog

import (
	"context"
	"iter"
	"sort"
	"time"
)

// A Call is a sound commit, with the reducer that made it and when. Both are zero if no reducer made it.
type Call struct {
	Commit
	Segment Segment
	Reducer string
	At      time.Time
}

// Calls gives the commits of some segments in order, leaving out what is damaged. It begins somewhere before the
// first commit that is not early, and finds that place without reading all that comes before.
// isEarly gets a transaction and the first time from there on, which may be zero.
func Calls(ctx context.Context, segments []Segment, isEarly func(uint64, time.Time) bool) iter.Seq2[Call, error] {
	return func(yield func(Call, error) bool) {
		first, position := seek(ctx, segments, isEarly)
		for i, s := range segments[first:] {
			goesOn, later := true, segments[first+i+1:]
			err := s.Read(ctx, Edit{}, func(f *File) {
				for c, stop := f.CommitAt(position); stop == Sound && goesOn; c, stop = f.CommitAt(c.End()) {
					if len(later) > 0 && c.First >= later[0].First { // a start has dropped it
						return
					}
					reducer, at := f.Call(c)
					goesOn = yield(Call{c, s, reducer, at}, nil)
				}
			})
			if position = HeaderSize; !goesOn || err != nil && !yield(Call{}, err) {
				return
			}
		}
	}
}

// seek gives the place of the last indexed commit that is early, or else the log's beginning.
func seek(ctx context.Context, segments []Segment, isEarly func(uint64, time.Time) bool) (segment int, position int64) {
	segment = max(0, sort.Search(len(segments), func(i int) (isLate bool) {
		return segments[i].Read(ctx, Edit{}, func(f *File) {
			isLate = !isEarly(segments[i].First, f.TimeAt(HeaderSize, 0))
		}) != nil || isLate
	})-1)
	if position = HeaderSize; len(segments) > 0 {
		index, _ := segments[segment].ReadIndex()
		_ = segments[segment].Read(ctx, Edit{}, func(f *File) { // the caller meets any error again
			if early := sort.Search(len(index), func(i int) bool {
				return !f.Points(index[i]) || !isEarly(index[i].Transaction, f.TimeAt(index[i].Position, 0))
			}); early > 0 {
				position = index[early-1].Position
			}
		})
	}
	return segment, position
}
