package dialect

import (
	"fmt"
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

var levelNames = [...]string{"", "trace", "debug", "info", "warn", "error", "panic"}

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

// Routine reports whether the level is set, and below warn.
func (l Level) Routine() bool { return l != 0 && l < Warn }

func levelNamed(name string) Level {
	for level := Trace; level <= Panic; level++ {
		if strings.EqualFold(name, levelNames[level]) {
			return level
		}
	}
	return 0
}

// cutLevel reads a level in capitals, as the text logs write it.
func cutLevel(s string) (level Level, rest string) {
	if len(s) < 5 {
		return 0, s
	}
	switch s[:4] {
	case "INFO":
		return Info, s[4:]
	case "WARN":
		return Warn, s[4:]
	}
	switch s[:5] {
	case "DEBUG":
		return Debug, s[5:]
	case "ERROR":
		return Error, s[5:]
	case "TRACE":
		return Trace, s[5:]
	case "PANIC":
		return Panic, s[5:]
	}
	return 0, s
}
