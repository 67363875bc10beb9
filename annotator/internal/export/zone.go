package export

import (
	"time"

	"sidenote/annotator/internal/dialect"
)

// A Zone learns the time zone of stored times by comparing them with the entries' own times, which are UTC.
type Zone struct {
	offset time.Duration
	known  bool
}

// InUTC converts the local time at which a line was stored. It gives zero while the zone or the year is unknown.
func (z *Zone) InUTC(local time.Time, text string) time.Time {
	if local.Year() <= dialect.Yearless {
		return time.Time{}
	}
	if own := ownTime(text); !own.IsZero() {
		ahead := local.Sub(own)
		offset := ahead.Round(15 * time.Minute)
		if offset.Abs() <= 14*time.Hour && (ahead-offset).Abs() <= time.Minute {
			z.offset, z.known = offset, true
		}
	}
	if !z.known {
		return time.Time{}
	}
	return local.Add(-z.offset)
}

func ownTime(text string) time.Time {
	stamp, _ := dialect.CutStamp(text)
	return dialect.ParseStamp(stamp)
}
