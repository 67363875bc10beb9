package text

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number gives a count with commas between its thousands.
func Number[N ~int | ~int64 | ~uint64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Count gives a number of things whose plural ends in s: "1 line", "1,200 lines".
func Count[N ~int | ~int64 | ~uint64](n N, noun string) string { return Plural(n, noun, noun+"s") }

// Plural is [Count] for any noun.
func Plural[N ~int | ~int64 | ~uint64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Times gives "once" or "3 times".
func Times[N ~int | ~int64 | ~uint64](n N) string {
	if n == 1 {
		return "once"
	}
	return Number(n) + " times"
}

// Bytes gives a size such as "1.5 MiB".
func Bytes[N ~int | ~int64 | ~uint64](n N) string {
	size, units := float64(n)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}

// Decimal gives a rate or a time with as many digits as matter: "0.25", "3.1", "1,305".
func Decimal(value float64) string {
	if math.Abs(value) < 10 {
		return strconv.FormatFloat(math.Round(value*100)/100+0, 'g', 2, 64) // adding 0 takes the sign off a zero
	}
	return Number(int64(math.Round(value)))
}

// Percent gives a share, which counts as at most the whole.
func Percent(share float64) string { return fmt.Sprintf("%.0f %%", 100*min(share, 1)) }

// ShortName cuts a database's identity to a start that --database takes. A name stays as it is.
func ShortName(name string) string {
	if len(name) == 64 && strings.Trim(name, "0123456789abcdef") == "" {
		return name[:16]
	}
	return name
}

// List names the first few of some things.
func List(names []string) string {
	shown, more := FirstOf(names, 10)
	return cmp.Or(strings.Join(shown, ", ")+Labelled(" ", more), "none")
}

// FirstOf gives at most limit items, and "and 3 more" if it leaves any out.
func FirstOf[T any](items []T, limit int) (shown []T, more string) {
	if len(items) <= limit {
		return items, ""
	}
	return items[:limit], "and " + Number(len(items)-limit) + " more"
}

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
