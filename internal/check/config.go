package check

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sidenote/internal/node/commitlog"
)

// A kind is what a setting must be.
type kind struct {
	words string
	fits  func(value any) bool
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func between[N int64 | float64](least, most N) func(any) bool {
	return func(value any) bool {
		n, ok := value.(N)
		return ok && least <= n && n <= most
	}
}

var durationText = regexp.MustCompile(`^(0|\s*(\d[\d\s]*(\.\d+)?\s*(nanos|nsec|ns|usec|[uµ]s|millis|msec|ms|` +
	`M|months?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?|y|yrs?|years?)\s*)+)$`)

var (
	aPath     = kind{"the path of a key", is[string]}
	aSwitch   = kind{"true or false", is[bool]}
	aCount    = kind{"a whole number", between[int64](0, math.MaxInt64)}
	aPositive = kind{"a whole number above 0", between[int64](1, math.MaxInt64)}
	aByte     = kind{"a whole number up to 255", between[int64](0, math.MaxUint8)}
	aFraction = kind{"a number from 0 to 1, without quotes", func(value any) bool {
		return between[int64](0, 1)(value) || between(0.0, 1.0)(value)
	}}
	aDuration = kind{`a duration such as "15s"`, func(value any) bool {
		text, ok := value.(string)
		return ok && durationText.MatchString(text)
	}}
	aDurationOrCount = kind{aDuration.words, func(value any) bool {
		return aDuration.fits(value) || aCount.fits(value)
	}}
	aTextList = kind{"a list of texts", func(value any) bool {
		list, ok := value.([]any)
		return ok && !slices.ContainsFunc(list, func(item any) bool { return !is[string](item) })
	}}
	aLevel = kind{"off, error, warn, info, debug or trace", func(value any) bool {
		text, ok := value.(string)
		n, err := strconv.ParseUint(text, 10, 8)
		levels := []string{"", "off", "error", "warn", "info", "debug", "trace"}
		return ok && (err == nil && n <= 5 || slices.Contains(levels, strings.ToLower(text)))
	}}
)

// configProblem names the first setting that the node would reject, or gives "".
func (r release) configProblem(config map[string]any) string {
	for _, s := range settings {
		if config[s.table] == nil || !r.has(s.since) {
			continue
		}
		table, isTable := config[s.table].(map[string]any)
		for _, key := range s.keys {
			switch value, given := table[key]; {
			case !isTable:
				return fmt.Sprintf("%s must be a table: [%[1]s]", s.table)
			case !given && s.table == "certificate-authority":
				return fmt.Sprintf("[%s] lacks %s", s.table, key)
			case given && !s.kind.fits(value):
				return fmt.Sprintf("In [%s], %s must be %s", s.table, key, s.kind.words)
			}
		}
	}
	return ""
}

const logFormatKey = "log-format-version"

// logFormatIn gives the format of commitlog that a config makes the node read and write.
func (r release) logFormatIn(config map[string]any) int64 {
	table, _ := config["commitlog"].(map[string]any)
	if format, ok := table[logFormatKey].(int64); ok && r.has(readsLogFormat) && aByte.fits(format) {
		return format
	}
	return commitlog.Format
}
