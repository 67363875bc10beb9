package dialect

import (
	"strings"
	"time"

	"sidenote/internal/ascii"
)

const (
	secondsLength   = len("2006-01-02T15:04:05")
	nodeStampLength = len("2006-01-02T15:04:05.000000Z")
)

func hasDate(s string) bool {
	return len(s) >= secondsLength && s[4] == '-' && s[7] == '-' && s[13] == ':' && s[16] == ':' &&
		(s[10] == 'T' || s[10] == ' ') && ascii.Digits[s[0]]
}

func hasNodeStamp(s string) bool {
	return len(s) >= nodeStampLength && s[nodeStampLength-1] == 'Z' && s[secondsLength] == '.' && hasDate(s)
}

// HasLoggerStamp reports whether a line starts with a time as SpacetimeDB's programs write it.
func HasLoggerStamp(line string) bool {
	stamp, _ := CutStamp(trimSpaces(line))
	return strings.HasSuffix(stamp, "Z") && stamp[10] == 'T'
}

// CutStamp splits an ISO 8601 timestamp off the start of s, going by its
// punctuation alone. The stamp is empty if s starts otherwise.
func CutStamp(s string) (stamp, rest string) {
	if hasNodeStamp(s) {
		return s[:nodeStampLength], s[nodeStampLength:]
	}
	if !hasDate(s) {
		return "", s
	}
	switch rest = afterSeconds(s); {
	case strings.HasPrefix(rest, "Z"):
		rest = rest[1:]
	case len(rest) < len("+0000") || rest[0] != '+' && rest[0] != '-' || !ascii.Digits[rest[1]]:
	case rest[3] == ':':
		rest = ascii.Digits.TrimLeft(rest[4:])
	default:
		rest = ascii.Digits.TrimLeft(rest[1:])
	}
	return s[:len(s)-len(rest)], rest
}

// afterSeconds gives what follows a timestamp's seconds and their fraction. Of the stamp alone, that is its zone.
func afterSeconds(s string) string {
	rest := s[secondsLength:]
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && ascii.Digits[rest[1]] {
		return ascii.Digits.TrimLeft(rest[1:])
	}
	return rest
}

// ParseStamp reads what [CutStamp] found. Without a zone it is UTC, as all of a
// node's times are. A date that does not exist gives the zero time.
func ParseStamp(stamp string) time.Time {
	if stamp == "" {
		return time.Time{}
	}
	if stamp[10] == ' ' {
		stamp = stamp[:10] + "T" + stamp[11:]
	}
	layout := time.RFC3339
	if zone := afterSeconds(stamp); zone == "" {
		stamp += "Z"
	} else if len(zone) == len("+0000") {
		layout = "2006-01-02T15:04:05Z0700"
	}
	t, _ := time.Parse(layout, stamp) // zero after an error
	return t.UTC()
}

// A Clock reads the times of one log's entries. It parses a date only when the second changes.
type Clock struct {
	stamp  [secondsLength]byte
	second time.Time
}

// Time gives an entry's own time, or zero.
func (c *Clock) Time(e *Entry) time.Time {
	const fraction = secondsLength + len(".")
	if len(e.Stamp) != nodeStampLength || !hasNodeStamp(e.Stamp) || ascii.Digits.TrimLeft(e.Stamp[fraction:]) != "Z" {
		return e.time()
	}
	if e.Stamp[:secondsLength] != string(c.stamp[:]) {
		copy(c.stamp[:], e.Stamp)
		c.second = ParseStamp(e.Stamp[:secondsLength])
	}
	if c.second.IsZero() {
		return e.time()
	}
	return c.second.Add(time.Duration(leadingNumber(e.Stamp[fraction:])) * time.Microsecond)
}

// ParseTime reads the time that another program has put at the start of s: ISO 8601, seconds since 1970
// in any usual unit, or a [Yearless] time. It gives zero if there is none. A time without a zone is local.
func ParseTime(s string) (t time.Time, local bool) {
	if stamp, rest := CutStamp(s); stamp != "" {
		return ParseStamp(stamp), afterSeconds(stamp) == "" && !strings.HasPrefix(rest, " UTC")
	}
	if s != "" && !ascii.Digits[s[0]] {
		return parseYearless(s), true
	}
	const secondsDigits, microsDigits = 10, 16
	whole := ascii.Digits.Leading(s)
	if n := len(whole); n < secondsDigits || n > secondsDigits+9 || n%3 != 1 || s[0] != '1' && s[0] != '2' {
		return time.Time{}, false
	}
	// In every unit the first ten digits are the seconds, so the first sixteen are the microseconds.
	digits := whole + ascii.Digits.Leading(strings.TrimPrefix(s[len(whole):], ".")) + "000000"
	return FromMicros(leadingNumber(digits[:microsDigits])), false
}

// parseYearless reads a time such as `Mar  1 10:00:09`, and passes over a year after the day.
func parseYearless(s string) time.Time {
	month := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", s[:min(len(s), 3)])
	s = s[:min(len(s), len("Mar 31, 2026 @ 10:00:09"))]
	colon := strings.IndexByte(s, ':')
	if month%3 != 0 || colon < len("Mar 1 10") || len(s) < colon+len(":00:09") || s[3] != ' ' {
		return time.Time{}
	}
	at := func(i int) int { return int(leadingNumber(trimSpaces(s[i:]))) }
	return time.Date(Yearless, time.Month(month/3+1), at(3), at(colon-2), at(colon+1), at(colon+4), 0, time.UTC)
}

// Yearless is the year given to a time without a year, which can only order lines. It is a leap year, for Feb 29.
const Yearless = 4

// FromMicros gives the time of so many microseconds since 1970, or zero outside the years 1970 to 9999.
func FromMicros(micros int64) time.Time {
	const year10000 = 253402300800e6
	if micros <= 0 || micros >= year10000 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
