package export

import (
	"cmp"
	"strings"
	"time"

	"sidenote/annotator/internal/dialect"
)

// The order is settled once the steps in time go one way decisiveLead times more often than the other way,
// or else after maxUnsettled lines.
const (
	decisiveLead = 8
	maxUnsettled = 1000
)

// An Order finds out whether stored lines are newest first.
type Order struct {
	Settled, NewestFirst bool

	lines int
	// backwards is the number of steps back in time, less the number of steps forward.
	backwards           int
	lastStored, lastOwn time.Time
	// inExport and endsInCrashHeader describe the last line.
	inExport, endsInCrashHeader bool
}

// Add takes the next line, and the time of its record or prefix.
// Where an export's times are equal or missing, the entries' own times count.
func (o *Order) Add(text string, kind dialect.Kind, stored time.Time, inExport bool) {
	back := stepBack(&o.lastStored, stored)
	if inExport {
		back = cmp.Or(back, stepBack(&o.lastOwn, ownTime(text)))
	}
	o.lines++
	o.backwards += back
	o.inExport, o.endsInCrashHeader = inExport, kind == dialect.Crash && strings.HasSuffix(text, ":")
	if max(o.backwards, -o.backwards) >= decisiveLead || o.lines == maxUnsettled {
		o.Settle()
	}
}

// Settle decides by the lines so far, if there are any.
func (o *Order) Settle() {
	if o.Settled || o.lines == 0 {
		return
	}
	// In plain text, a single step back may only be stderr printed before stdout.
	// Without any step, a crash's header as the last line shows that its message came first.
	o.Settled = true
	o.NewestFirst = o.backwards > 1 ||
		o.inExport && (o.backwards == 1 || o.backwards == 0 && o.endsInCrashHeader && o.lines > 1)
}

// stepBack gives 1 if now is before last, and -1 if it is after. Then now becomes last, unless it is zero.
func stepBack(last *time.Time, now time.Time) (back int) {
	if !now.IsZero() && !last.IsZero() {
		back = last.Compare(now)
	}
	*last = cmp.Or(now, *last)
	return back
}
