package node

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"time"

	"sidenote/internal/cues"
	"sidenote/internal/node/internal/raw"
)

// launchesSize is how much of the start of the node's log is searched.
const launchesSize = 64 << 20

// launched reads what follows the cue of a launch or a snapshot.
var launched = regexp.MustCompile(`^([0-9a-f]{64})(?: at | \D+(\d+) )`)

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

// Launches gives, by identity and replica, the first two times at which the
// node's log says that it launched a database. Releases before 2.0.4 do not say.
// With an empty replica, it gives the times of the database's first two snapshots.
// A client can forge a line with any time, so none counts as earlier than the lines
// before it, or as later than the file.
func (d Dir) Launches() map[[2]string][]time.Time {
	launches := map[[2]string][]time.Time{}
	file, info, err := raw.Open(d.Log())
	if err != nil {
		return launches // the log is optional
	}
	defer func() { _ = file.Close() }() // it was only read
	lastWrite, latest := info.ModTime().Add(time.Second).UnixMicro(), int64(0)
	lines := bufio.NewReader(io.LimitReader(file, launchesSize))
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var line []byte
		line, err = lines.ReadSlice('\n')
		at := TimeOf(line)
		if at < lastWrite {
			latest = max(latest, at)
		}
		for _, cue := range []cues.Cue{cues.Launch, cues.SnapshotTaken} {
			if at == 0 || latest == 0 || lastIndex(line, cue) < 0 {
				continue
			}
			_, rest, _ := cue.Cut(string(line))
			if found := launched.FindStringSubmatch(rest); found != nil {
				if key := [2]string{found[1], found[2]}; len(launches[key]) < 2 {
					launches[key] = append(launches[key], time.UnixMicro(latest).UTC())
				}
			}
		}
	}
	return launches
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
