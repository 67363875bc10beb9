package node

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sidenote/internal/cues"
	"sidenote/internal/node/internal/raw"
	"sidenote/internal/paths"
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

// LogStart gives the time of the first entry in the node's log file, or zero.
func (d Dir) LogStart() time.Time {
	start, _ := raw.ReadPart(d.Log(), 0, 64) // an error leaves no time to parse
	stamp, _, _ := strings.Cut(start, " ")
	at, _ := time.Parse(time.RFC3339Nano, stamp)
	return at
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
	tail, _ := raw.ReadPart(d.Log(), -size, size) // the log is optional
	for line := range strings.Lines(tail) {
		_, rest, _ := cues.LongCall.Cut(line)
		found := longCall.FindStringSubmatch(rest)
		if found != nil && now.Sub(time.UnixMicro(TimeOf([]byte(line)))).Abs() < fresh {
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

// readStops gives nothing for a log that cannot be read, since the log is optional.
func (d Dir) readStops() (s stops) {
	const headSize, tailSize = 64 << 10, 2 << 20
	if head, _ := raw.ReadPart(d.Log(), 0, headSize); cues.Start.In(head) {
		s.loggedUntil = paths.Modified(d.Log())
	}
	tail, _ := raw.ReadPart(d.Log(), -tailSize, tailSize)
	for line := range strings.Lines(tail) {
		if cues.Stop.In(line) {
			s.last, s.startsSince = time.UnixMicro(TimeOf([]byte(line))), 0
		}
		if cues.Start.In(line) {
			s.startsSince++
		}
	}
	return s
}
