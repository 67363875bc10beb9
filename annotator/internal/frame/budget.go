package frame

import (
	"runtime"
	"sync/atomic"
)

const (
	// maxHeldByOthers is how much unfinished text the other streams may hold before one must make do with little.
	maxHeldByOthers = 16 << 20
	little          = 2 * smallBuffer
)

// A Budget bounds the unfinished lines and entries of streams that are read at the same time.
type Budget struct{ held atomic.Int64 }

// share gives a framer's part of the count, which is given back when the framer is dropped.
func (b *Budget) share(f *Framer) *atomic.Int64 {
	own := new(atomic.Int64)
	runtime.AddCleanup(f, func(own *atomic.Int64) { b.held.Add(-own.Load()) }, own)
	return own
}

// keepToBudget cuts what the stream holds, if that is much and the others have taken the budget.
func (f *Framer) keepToBudget() {
	if f.heldBytes() > little && f.Budget.held.Load()-f.share.Load() > maxHeldByOthers {
		if len(f.carry.bytes) > little {
			f.lineLimit, f.overlong = little, true
			f.carry = clip{bytes: append([]byte(nil), f.carry.finish(little)...), cut: true}
		}
		if f.heldBytes() > 2*little {
			f.endEarly()
		}
	}
	f.countHeld()
}

func (f *Framer) countHeld() {
	held := int64(f.heldBytes())
	f.Budget.held.Add(held - f.share.Swap(held))
}

func (f *Framer) heldBytes() int {
	return len(f.carry.bytes) + f.exports.Held() + f.partialBytes() + f.unordered.size + f.queued
}

// endEarly ends all that is open, and marks it as cut.
func (f *Framer) endEarly() {
	f.inLongLine = false
	f.exports.Flush()
	for _, p := range f.partials {
		p.text.cut = true
	}
	for _, d := range f.open {
		d.Truncated = true
	}
	if f.order.NewestFirst {
		f.Unread = tooLongToReverse
	}
	f.Idle()
}
