package dialect

import (
	"fmt"
	"slices"
	"strings"
)

// A Level is what a log says about an entry. The zero value is none.
type Level uint8

// The levels, lowest first.
const (
	Trace Level = iota + 1
	Debug
	Info
	Warn
	Error
	Panic
)

// A spelling has a word for each level.
type spelling [Panic + 1]string

// The spellings of sidenote's events, of the text logs, and of a module's JSON.
var (
	levelNames   = spelling{"", "trace", "debug", "info", "warn", "error", "panic"}
	textLevels   = spelling{"", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "PANIC"}
	moduleLevels = spelling{"", "Trace", "Debug", "Info", "Warn", "Error", "Panic"}
)

func (l Level) String() string { return levelNames[l] }

// MarshalText gives the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name.
func (l *Level) UnmarshalText(text []byte) error {
	*l = levelNamed(string(text))
	if *l == 0 {
		return fmt.Errorf("unknown level %q", text)
	}
	return nil
}

// BelowWarn reports whether the level is set, and below warn.
func (l Level) BelowWarn() bool { return l != 0 && l < Warn }

func levelNamed(name string) Level {
	return Level(max(0, slices.IndexFunc(levelNames[:], func(own string) bool { return strings.EqualFold(name, own) })))
}

var byInitial = [256]Level{'T': Trace, 'D': Debug, 'I': Info, 'W': Warn, 'E': Error, 'P': Panic}

// cut reads the level that text starts with, if any. The spelling must have capital initials.
func (s *spelling) cut(text string) (level Level, rest string) {
	if text != "" {
		level = byInitial[text[0]]
	}
	if level == 0 || !strings.HasPrefix(text, s[level]) {
		return 0, text
	}
	return level, text[len(s[level]):]
}
