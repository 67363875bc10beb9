// Package logfile reads one log through its rotations.
//
// A log is a sequence of parts. Each part is what was written to one file before
// that was renamed, copied and truncated, compressed or deleted. Parts are known
// by their content, and kept open while they may grow. Whenever the names around
// the log change, a survey finds out where each part now is; a file that holds
// none of them is a new part.
package logfile

import (
	"fmt"
	"sync"

	"sidenote/annotator"
	"sidenote/sources/internal/folders"
)

// A Set holds the logs of one follower, and sees to it that no two read the
// same file. It and its logs are for one goroutine, but for [Set.Lag].
type Set struct {
	Intake  *annotator.Intake
	Folders *folders.Cache
	Decode  Decoder
	// Buffer is what files are read into.
	Buffer []byte
	// Warn is given a problem each time that it is met.
	Warn func(error)
	// Gap is told of lines that may be lost.
	Gap func(info annotator.StreamInfo, message, fix string)

	// Moved is set when there is something new to save.
	Moved bool

	logs   map[string]*Log
	owners map[uint64]*part // by inode
	open   sync.Map         // of *file
}

// Saved is what a log needs to resume.
type Saved struct {
	Parts []position `json:"parts,omitempty"`
	// Skipped has the files from before a first start that could not be opened yet.
	Skipped map[string]skipped `json:"skipped,omitempty"`
}

type skipped struct {
	Inode uint64 `json:"inode"`
	Size  int64  `json:"size"`
}

// Add starts a log at the stream's path. A pinned one is kept open however long it is quiet.
func (s *Set) Add(info annotator.StreamInfo, pinned bool, saved Saved) *Log {
	if s.logs == nil {
		s.logs, s.owners = map[string]*Log{}, map[uint64]*part{}
	}
	l := &Log{set: s, path: info.Path, info: info, pinned: pinned, skipped: saved.Skipped, unsure: true}
	for _, at := range saved.Parts {
		if at.HeadSize <= 0 || at.Offset < 0 || at.Offset > at.Seen {
			s.Warn(fmt.Errorf("the saved position in %s is impossible, so it is read from its start", at.Path))
			continue
		}
		p := &part{position: at, log: l, next: at.Offset}
		l.parts, s.owners[at.Inode] = append(l.parts, p), p
	}
	s.logs[l.path] = l
	return l
}

// Remove closes a log's files. What it has read past its saved position is dropped.
func (s *Set) Remove(l *Log) {
	for _, p := range l.parts {
		p.detach()
	}
	delete(s.logs, l.path)
}

// Lag gives how many bytes the open files hold that have not been read.
func (s *Set) Lag() (bytes int64) {
	for key := range s.open.Range {
		f := key.(*file)
		if info, err := f.stored.Stat(); err == nil {
			bytes += max(0, info.Size()-f.consumed.Load())
		}
	}
	return bytes
}
