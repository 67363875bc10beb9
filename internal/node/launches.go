package node

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"time"

	"sidenote/internal/node/internal/raw"
)

// launchesSize is how much of the start of the node's log is searched.
const launchesSize = 64 << 20

var (
	launchLine = regexp.MustCompile(`launching module db=([0-9a-f]{64}) replica=(\d+) `)
	colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// Launches gives, by identity and replica, the first two times at which the
// node's log says that it launched a database. Releases before 2.0.4 do not say.
// A client can forge a line with any time, so none counts as earlier than the lines
// before it, or as later than the file.
func (d Dir) Launches() map[[2]string][]time.Time {
	launches := map[[2]string][]time.Time{}
	file, info, err := raw.Open(d.Log())
	if err != nil {
		return launches // the log is optional
	}
	defer func() { _ = file.Close() }() // it was only read
	const layout = "2006-01-02T15:04:05.000000Z"
	const stampSize = len(layout)
	lastWrite := info.ModTime().Add(time.Second).UTC().Format(layout)
	var latest []byte // such stamps sort as text
	lines := bufio.NewReader(io.LimitReader(file, launchesSize))
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var line []byte
		line, err = lines.ReadSlice('\n')
		line = bytes.TrimPrefix(line, []byte("\x1b[2m"))
		if len(line) < stampSize || line[stampSize-1] != 'Z' || line[0] != '2' {
			continue
		}
		if stamp := line[:stampSize]; bytes.Compare(stamp, latest) > 0 && string(stamp) < lastWrite {
			latest = append(latest[:0], line[:stampSize]...)
		}
		if !bytes.Contains(line, []byte("launching module")) {
			continue
		}
		at, parseErr := time.Parse(time.RFC3339Nano, string(latest))
		if found := launchLine.FindSubmatch(colourCode.ReplaceAll(line, nil)); found != nil && parseErr == nil {
			if key := [2]string{string(found[1]), string(found[2])}; len(launches[key]) < 2 {
				launches[key] = append(launches[key], at)
			}
		}
	}
	return launches
}
