// Package cues is the part of the catalog that names no error: the words of a start, a stop, a publish and the like.
// It stands apart from the records, since both the annotator and the reader of a node's files go by it.
package cues

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed cues.toml
var file []byte

var byName = func() (cues map[string]Cue) {
	_ = toml.Unmarshal(file, &cues) // a test sees to it that the file is sound
	return cues
}()

// The cues, which cues.toml describes.
var (
	Version, Start, Stop, Publish   = byName["version"], byName["start"], byName["stop"], byName["publish"]
	Launch, Close, FreshLog         = byName["launch"], byName["close"], byName["fresh_log"]
	SnapshotTaken, SnapshotSetAside = byName["snapshot_taken"], byName["snapshot_set_aside"]
	Database, DatabaseFor, SetUp    = byName["database"], byName["database_for"], byName["set_up"]
	Trap, Exception, Frame          = byName["trap"], byName["exception"], byName["frame"]
	List, OtherProgram, Field       = byName["list"], byName["other_program"], byName["field"]
	LongCall                        = byName["long_call"]
)

// A Cue is all wordings of one thing.
type Cue []string

// Starts reports whether a text starts with the cue. It and Ends run on most lines, so they try one byte first.
func (c Cue) Starts(text string) bool {
	for _, words := range c {
		if len(text) >= len(words) && text[0] == words[0] && text[:len(words)] == words {
			return true
		}
	}
	return false
}

// Ends reports whether a text ends with the cue.
func (c Cue) Ends(text string) bool {
	for _, words := range c {
		if at := len(text) - len(words); at >= 0 && text[at] == words[0] && text[at:] == words {
			return true
		}
	}
	return false
}

// In reports whether a text has the cue.
func (c Cue) In(text string) bool {
	return slices.ContainsFunc(c, func(words string) bool { return strings.Contains(text, words) })
}

// Cut is [strings.Cut] at the first wording that a text has.
func (c Cue) Cut(text string) (before, after string, found bool) {
	for i := 0; i < len(c) && !found; i++ {
		before, after, found = strings.Cut(text, c[i])
	}
	return before, after, found
}
