package frame

import (
	"runtime"
	"sync/atomic"
)

const (
	// maxHeldByOthers is how much unfinished text the other streams may hold before a stream is cut to reducedLimit.
	maxHeldByOthers = 16 << 20
	reducedLimit    = 2 * smallBuffer
)

// A Budget bounds the unfinished lines and entries of streams that are read at the same time.
type Budget struct{ held atomic.Int64 }

// share gives a framer's counter. Its bytes return to the budget when the framer is garbage collected.
func (b *Budget) share(f *Framer) *atomic.Int64 {
	own := new(atomic.Int64)
	runtime.AddCleanup(f, func(own *atomic.Int64) { b.held.Add(-own.Load()) }, own)
	return own
}

// keepToBudget cuts what this stream holds, if the other streams have used up the budget.
func (f *Framer) keepToBudget() {
	if f.heldBytes() > reducedLimit && f.Budget.held.Load()-f.share.Load() > maxHeldByOthers {
		if len(f.unfinished.bytes) > reducedLimit {
			f.lineLimit, f.overlong = reducedLimit, true
			f.unfinished = clip{bytes: []byte(f.unfinished.finish(reducedLimit)), cut: true}
		}
		if f.heldBytes() > 2*reducedLimit {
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
	return len(f.unfinished.bytes) + f.exports.Held() + f.partialBytes() + f.unordered.size + f.queued
}

// endEarly ends every open line and entry, and marks them as truncated.
func (f *Framer) endEarly() {
	f.inLongLine = false
	f.exports.Flush()
	for _, p := range f.partials {
		p.text.cut = true
	}
	for _, p := range f.open {
		p.Truncated = true
	}
	if f.order.NewestFirst {
		f.Unread = tooLongToReverse
	}
	f.Idle()
}

// dropLargeBuffers lets go of the memory that a huge line took.
func (f *Framer) dropLargeBuffers() {
	for _, buffer := range [...]*[]byte{&f.uncoloured, &f.decoded, &f.repaired} {
		if cap(*buffer) > smallBuffer {
			*buffer = nil
		}
	}
}
