package check

import (
	"fmt"
	"time"
)

// span names the transactions from first up to, and without, next.
func span(first, next uint64) string {
	if next <= first+1 {
		return fmt.Sprintf("transaction %d", first)
	}
	return fmt.Sprintf("transactions %d to %d", first, next-1)
}

func clock(at time.Time) string { return at.UTC().Format(time.DateTime) }

// period begins with a comma, or is empty if the times are not known.
func period(from, until time.Time) string {
	if from.IsZero() || until.IsZero() {
		return ""
	}
	if clock(from) == clock(until) {
		return fmt.Sprintf(", at %s UTC", clock(from))
	}
	return fmt.Sprintf(", from %s to %s UTC", clock(from), clock(until))
}
