package node

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/internal/cues"
	"sidenote/internal/node/internal/raw"
)

// RecentLog gives the last entries, at most a mebibyte, of what its module logged on the day of a time.
func (r Replica) RecentLog(day time.Time) (string, error) {
	const size = 1 << 20
	path, _ := DailyLog(r.ModuleLogs(), day)
	text, err := raw.ReadPart(path, -size, size)
	if len(text) == size {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text, err
}

// A moduleEntry is a line of a module's log.
type moduleEntry struct {
	Level, Function, Filename, Message string
	TS                                 int64
	Line                               int `json:"line_number"`
}

// LastPanic says when and where a function last panicked, if [Replica.RecentLog] has that. It leaves out
// the panic's words, which may hold a secret.
func (r Replica) LastPanic(function string, day time.Time) (at time.Time, place string) {
	log, _ := r.RecentLog(day) // what cannot be read shows no panic
	for line := range strings.Lines(log) {
		var e moduleEntry
		if strings.Contains(line, `"Panic"`) && json.Unmarshal([]byte(line), &e) == nil && e.Level == "Panic" &&
			e.Function == function && e.Line > 0 {
			at, place = time.UnixMicro(e.TS), fmt.Sprintf("%.200s:%d", e.Filename, e.Line)
		}
	}
	return at, place
}

// Initializations gives the times, oldest first, at which the node set this database up from nothing,
// as it notes in the module's log. It reads the start of the oldest log and the end of the newest ones.
func (r Replica) Initializations() (times []time.Time, _ error) {
	const headSize, tailSize = 64 << 10, 1 << 20
	logs, err := os.ReadDir(r.ModuleLogs())
	logs = slices.DeleteFunc(logs, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) != ".log" })
	read := func(log fs.DirEntry, position, size int64) (text string) {
		text, err = raw.ReadPart(filepath.Join(r.ModuleLogs(), log.Name()), position, size)
		for line := range strings.Lines(text) {
			var e moduleEntry
			if cues.SetUp.In(line) && json.Unmarshal([]byte(line), &e) == nil &&
				slices.Contains(cues.SetUp, e.Message) && strings.Trim(e.Filename, "_") == "spacetimedb" {
				times = append(times, time.UnixMicro(e.TS).UTC())
			}
		}
		return text
	}
	left := int64(tailSize)
	for i := len(logs) - 1; i >= 0 && left > 0 && err == nil; i-- {
		left -= int64(len(read(logs[i], -left, left)))
	}
	if err == nil && left == 0 {
		read(logs[0], 0, headSize)
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal), raw.UnlessMissing(err)
}
