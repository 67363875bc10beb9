package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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

func atLeast(least int64) func(any) bool {
	return func(value any) bool {
		n, ok := value.(int64)
		return ok && n >= least
	}
}

var durationText = regexp.MustCompile(`^\s*(0|(\d+(\.\d+)?\s*[a-zA-Zµ]+\s*)+)$`)

var (
	aText     = kind{"text", is[string]}
	aSwitch   = kind{"true or false", is[bool]}
	aCount    = kind{"a whole number", atLeast(0)}
	aPositive = kind{"a whole number above 0", atLeast(1)}
	aDuration = kind{`a duration such as "15s"`, func(value any) bool {
		text, ok := value.(string)
		return ok && durationText.MatchString(text)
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

// settings lists the keys whose wrong type ends the node, each with the first release that reads it.
// The node ignores unknown keys.
var settings = []struct {
	table, key, since string
	kind              kind
	required          bool
}{
	{"certificate-authority", "jwt-priv-key-path", "1.0.0", aText, true},
	{"certificate-authority", "jwt-pub-key-path", "1.0.0", aText, true},
	{"logs", "level", "1.0.0", aLevel, false},
	{"logs", "directives", "1.0.0", aTextList, false},
	{"websocket", "ping-interval", "1.3.0", aDuration, false},
	{"websocket", "idle-timeout", "1.3.0", aDuration, false},
	{"websocket", "close-handshake-timeout", "1.3.0", aDuration, false},
	{"websocket", "incoming-queue-length", "1.4.0", aPositive, false},
	{"v8-heap-policy", "heap-check-request-interval", "2.2.0", aCount, false},
	{"v8-heap-policy", "heap-limit-mb", "2.2.0", aCount, false},
	{"wasm", "procedure-instance-pool-size", "2.3.0", aPositive, false},
	{"v8", "procedure-instance-pool-size", "2.3.0", aPositive, false},
	{"commitlog", "log-format-version", "2.3.0", aCount, false},
	{"commitlog", "max-segment-size", "2.3.0", aPositive, false},
	{"commitlog", "offset-index-interval-bytes", "2.3.0", aPositive, false},
	{"commitlog", "offset-index-require-segment-fsync", "2.3.0", aSwitch, false},
	{"commitlog", "preallocate-segments", "2.3.0", aSwitch, false},
	{"commitlog", "write-buffer-size", "2.3.0", aPositive, false},
}

// configProblem names the first setting that a release would reject, or gives "".
func configProblem(config map[string]any, r release) string {
	for _, s := range settings {
		if config[s.table] == nil || !r.since(s.since) {
			continue
		}
		table, isTable := config[s.table].(map[string]any)
		switch value, given := table[s.key]; {
		case !isTable:
			return fmt.Sprintf("%s must be a table: [%[1]s]", s.table)
		case !given && s.required:
			return fmt.Sprintf("[%s] lacks %s", s.table, s.key)
		case given && !s.kind.fits(value):
			return fmt.Sprintf("In [%s], %s must be %s", s.table, s.key, s.kind.words)
		}
	}
	return ""
}
