package node

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"time"

	"sidenote/internal/cues"
	"sidenote/internal/node/internal/raw"
)

// historySize is how much of the start of the node's log is searched.
const historySize = 64 << 20

// These read what follows their cues.
var (
	launched      = regexp.MustCompile(`^([0-9a-f]{64}) \D+(\d+) `)
	snapshotTaken = regexp.MustCompile(`^([0-9a-f]{64}) at `)
	longCall      = regexp.MustCompile(`"([\pL\pN_]{1,200})".*([0-9a-f]{64})`)
)

// TimeOf gives the time of the node's or module's entry that a line begins, in Unix microseconds, or else 0.
func TimeOf(line []byte) int64 {
	if bytes.HasPrefix(line, []byte(`{"level":"`)) {
		_, rest, _ := bytes.Cut(line[:min(len(line), 64)], []byte(`","ts":`))
		digits := rest[:max(0, bytes.IndexByte(rest, ','))]   // none, if they may be cut short
		micros, _ := strconv.ParseInt(string(digits), 10, 64) // 0 if it is no number
		return micros
	}
	const size = len("2026-03-01T10:00:00.123456Z")
	if line = bytes.TrimPrefix(line, []byte("\x1b[2m")); len(line) >= size && line[size-1] == 'Z' {
		if at, err := time.Parse(time.RFC3339Nano, string(line[:size])); err == nil {
			return at.UnixMicro()
		}
	}
	return 0
}

// A History is what the start of the node's log says of its databases.
type History struct {
	// Launches has the first two launches, by identity and replica. Releases before 2.0.4 do not log them.
	Launches map[[2]string][]time.Time
	// FirstSnapshots has when each database took its first, by identity.
	FirstSnapshots map[string]time.Time
}

// History reads the node's log. A client can forge a line with any time, so none counts
// as earlier than the lines before it, or as later than the file.
func (d Dir) History() History {
	h := History{map[[2]string][]time.Time{}, map[string]time.Time{}}
	file, info, err := raw.Open(d.Log())
	if err != nil {
		return h // the log is optional
	}
	defer func() { _ = file.Close() }() // it was only read
	lastWrite, latest := info.ModTime().Add(time.Second).UnixMicro(), int64(0)
	lines := bufio.NewReader(io.LimitReader(file, historySize))
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var line []byte
		line, err = lines.ReadSlice('\n')
		at := TimeOf(line)
		if at < lastWrite {
			latest = max(latest, at)
		}
		if at != 0 && latest != 0 {
			h.note(string(line), time.UnixMicro(latest).UTC())
		}
	}
	return h
}

func (h History) note(line string, at time.Time) {
	_, rest, _ := cues.Launch.Cut(line)
	if found := launched.FindStringSubmatch(rest); found != nil {
		if key := [2]string{found[1], found[2]}; len(h.Launches[key]) < 2 {
			h.Launches[key] = append(h.Launches[key], at)
		}
	}
	_, rest, _ = cues.SnapshotTaken.Cut(line)
	if found := snapshotTaken.FindStringSubmatch(rest); found != nil {
		h.FirstSnapshots[found[1]] = cmp.Or(h.FirstSnapshots[found[1]], at)
	}
}

// LongCalls gives, by database, the function that the end of the node's log says is still running at a time.
func (d Dir) LongCalls(now time.Time) map[string]string {
	const size, fresh = 64 << 10, 3 * time.Second
	functions := map[string]string{}
	if !d.LoggedSince(now.Add(-fresh)) {
		return functions
	}
	tail, _ := readPart(d.Log(), -size, size) // the log is optional
	for line := range bytes.Lines(tail) {
		_, rest, _ := cues.LongCall.Cut(string(line))
		if found := longCall.FindStringSubmatch(rest); found != nil && now.Sub(time.UnixMicro(TimeOf(line))).Abs() < fresh {
			functions[found[2]] = found[1]
		}
	}
	return functions
}

// stops is what the node's log says of them.
type stops struct {
	last        time.Time
	startsSince int
	// loggedUntil is the log's last write, or zero if it takes no lines of that level.
	loggedUntil time.Time
}

func (d Dir) readStops() (s stops) {
	file, info, err := raw.Open(d.Log())
	if err != nil {
		return s // the log is optional
	}
	defer func() { _ = file.Close() }() // it was only read
	const headSize, tailSize = 64 << 10, 2 << 20
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, headSize)) // what cannot be read says nothing
	if lastIndex(head, cues.Start) >= 0 {
		s.loggedUntil = info.ModTime()
	}
	tail := make([]byte, min(info.Size(), tailSize))
	_, _ = file.ReadAt(tail, info.Size()-int64(len(tail)))
	if stop := lastIndex(tail, cues.Stop); stop >= 0 {
		s.last = time.UnixMicro(TimeOf(tail[bytes.LastIndexByte(tail[:stop], '\n')+1:]))
		for _, start := range cues.Start {
			s.startsSince += bytes.Count(tail[stop:], []byte(start))
		}
	}
	return s
}

func lastIndex(text []byte, cue cues.Cue) int {
	last := -1
	for _, words := range cue {
		last = max(last, bytes.LastIndex(text, []byte(words)))
	}
	return last
}
