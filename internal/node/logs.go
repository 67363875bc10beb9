package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/internal/cues"
	"sidenote/internal/node/internal/raw"
)

// LogStart gives the time of the first entry in the node's log file, or zero.
func (d Dir) LogStart() time.Time {
	start, _ := readPart(d.Log(), 0, 64) // an error leaves no time to parse
	stamp, _, _ := strings.Cut(string(start), " ")
	at, _ := time.Parse(time.RFC3339Nano, stamp)
	return at
}

// RecentLog gives the last entries, at most a mebibyte, of what its module logged on the day of a time.
func (r Replica) RecentLog(day time.Time) (string, error) {
	const size = 1 << 20
	path, _ := DailyLog(r.ModuleLogs(), day)
	text, err := readPart(path, -size, size)
	if len(text) == size {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return string(text), err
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
	var text []byte
	left := int64(tailSize)
	for i := len(logs) - 1; i >= 0 && left > 0 && err == nil; i-- {
		text, err = readPart(filepath.Join(r.ModuleLogs(), logs[i].Name()), -left, left)
		times, left = append(times, initializations(text)...), left-int64(len(text))
	}
	if err == nil && left == 0 {
		text, err = readPart(filepath.Join(r.ModuleLogs(), logs[0].Name()), 0, headSize)
		times = append(times, initializations(text)...)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal), err
}

func initializations(text []byte) (times []time.Time) {
	for line := range bytes.Lines(text) {
		var record moduleEntry
		if cues.SetUp.In(string(line)) && json.Unmarshal(line, &record) == nil &&
			slices.Contains(cues.SetUp, record.Message) && strings.Trim(record.Filename, "_") == "spacetimedb" {
			times = append(times, time.UnixMicro(record.TS).UTC())
		}
	}
	return times
}

// readPart reads at most size bytes. A negative position counts from the end.
func readPart(path string, position, size int64) ([]byte, error) {
	file, info, err := raw.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if position < 0 {
		position = max(0, info.Size()+position)
	}
	return io.ReadAll(io.NewSectionReader(file, position, size))
}
