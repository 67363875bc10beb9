package text

import "time"

// Duration gives a span of time in its largest whole unit, such as "17 minutes".
func Duration(span time.Duration) string {
	switch s := int64(span.Seconds()); {
	case s >= 86400:
		return Count(s/86400, "day")
	case s >= 3600:
		return Count(s/3600, "hour")
	case s >= 60:
		return Count(s/60, "minute")
	default:
		return Count(s, "second")
	}
}
