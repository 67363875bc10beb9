package outfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"regexp"

	"sidenote/internal/statefile"
)

// longestLine bounds the search for the start of a torn line. An event is shorter.
const longestLine = 64 << 20

// openAppend opens a file for events to be added to, so that the first of them starts a line. An event that a crash
// tore is removed; any other last line without a newline is kept, and given a newline.
func openAppend(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return nil, err
	}
	if err := endLastLine(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	_ = statefile.SyncFolderOf(path) // the folder's mode may not allow it
	return file, nil
}

func endLastLine(file *os.File) error {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err
	}
	before, last, err := lastLines(file.Name(), info.Size())
	if errors.Is(err, os.ErrPermission) {
		return nil // the file may be for writing only
	}
	if err != nil || len(last) == 0 {
		return err
	}
	if isTornEvent(before, last) && os.Truncate(file.Name(), info.Size()-int64(len(last))) == nil {
		return nil
	}
	_, err = file.WriteString("\n")
	return err
}

// lastLines gives what follows a file's last newline, and the line before that.
func lastLines(path string, size int64) (before, last []byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	for length := int64(4 << 10); ; length *= 4 {
		tail := make([]byte, min(length, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, nil, err
		}
		end := bytes.LastIndexByte(tail, '\n')
		start := bytes.LastIndexByte(tail[:max(end, 0)], '\n')
		if end == len(tail)-1 || start >= 0 || length >= min(size, longestLine) {
			return tail[start+1 : max(end, 0)], tail[end+1:], nil
		}
	}
}

// eventEnd recognises a JSON event by its last fields, and eventStart by its first fields.
var (
	eventEnd   = regexp.MustCompile(`"source":\{"kind":"(?:file|stdin|journal|sidenote)".*,"id":"[0-9a-f]{16}"\}$`)
	eventStart = regexp.MustCompile(`^\{(?:"time":"[^"]*",)?(?:"level":"\w+",)?"message":"(?:[^"\\]|\\.)*",` +
		`(?:"record":\{.*\},)?"(?:slug":"[^"]*","(?:fix|record)|severity":"\w+","fingerprint)"`)
)

// isTornEvent reports whether last is certainly a piece of an event. A power
// failure can leave NULs in place of its end.
func isTornEvent(before, last []byte) bool {
	last = bytes.TrimRight(last, "\x00")
	followsEvent := eventEnd.Match(before) && (len(last) == 0 || last[0] == '{')
	return (followsEvent || eventStart.Match(last)) && !json.Valid(last)
}
