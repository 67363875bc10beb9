package frame

import (
	"sync/atomic"

	"sidenote/annotator/internal/dialect"
)

const (
	// maxHeldByOthers is how much unfinished text the other streams may hold before a stream is cut to reducedLimit.
	maxHeldByOthers = 16 << 20
	reducedLimit    = 2 * dialect.SmallBuffer
)

// A Budget bounds the unfinished lines and entries of streams that are read at the same time.
type Budget struct{ held atomic.Int64 }

// keepToBudget cuts what this stream holds, if the other streams have used up the budget.
func (f *Framer) keepToBudget() {
	if f.heldBytes() > reducedLimit && f.budget.held.Load()-f.share.Load() > maxHeldByOthers {
		if len(f.unfinished.Bytes) > reducedLimit {
			f.lineLimit, f.overlong = reducedLimit, true
			f.unfinished = dialect.Clip{Bytes: []byte(f.unfinished.Finish(reducedLimit)), Cut: true}
		}
		if f.heldBytes() > 2*reducedLimit {
			f.endEarly()
		}
	}
	f.countHeld()
}

func (f *Framer) countHeld() {
	held := int64(f.heldBytes())
	f.budget.held.Add(held - f.share.Swap(held))
}

func (f *Framer) heldBytes() int {
	return len(f.unfinished.Bytes) + f.exports.Held() + f.order.size + f.queued
}

// endEarly ends every open line and entry, and marks them as truncated.
func (f *Framer) endEarly() {
	f.exports.Flush(true)
	for _, p := range f.open {
		p.Truncated = true
	}
	if f.order.newestFirst {
		f.Unread = tooLongToReverse
	}
	f.Idle()
}
