package logfile

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/sources/internal/folders"
)

// A Set holds the logs of one follower, and keeps two logs from reading the same file. Only [Set.Lag] may be called
// from another goroutine.
type Set struct {
	Intake  *annotator.Intake
	Folders folders.Cache
	// Buffer is what files are read into.
	Buffer []byte
	// MaxOpen is how many descriptors the logs may hold together.
	MaxOpen int
	// Warn is given a problem each time that it is met.
	Warn func(error)
	// OnProgress is called at each access to a file: a poll of many or packed files may take long and is no hang.
	OnProgress func()

	// Logs has the logs by their paths.
	Logs map[string]*Log
	// Unsaved is set when there is something new to save.
	Unsaved bool

	owners   map[uint64]*part // by inode
	kept     int              // how many files have a descriptor of their own
	spare    *file            // the file that has the spare descriptor, or nil
	attached int              // how many parts have a file
	reading  sync.Map         // the parts' files, each with the size at which it was opened
}

// Saved is what a log needs to resume.
type Saved struct {
	Pattern string `json:"pattern"`
	// GoneAt is when the log was found gone with its folder.
	GoneAt time.Time  `json:"gone_at,omitzero"`
	Parts  []position `json:"parts,omitempty"`
	// Skipped has the files from before a first start that could not be opened yet.
	Skipped    map[string]skipped `json:"skipped,omitempty"`
	HasSkipped bool               `json:"unlearnt,omitempty"`
}

type skipped struct {
	Inode uint64 `json:"inode"`
	Size  int64  `json:"size"`
}

// Add starts a log at the stream's path.
func (s *Set) Add(info annotator.StreamInfo, pattern string, saved Saved) *Log {
	if s.Logs == nil {
		s.Logs, s.owners = map[string]*Log{}, map[uint64]*part{}
	}
	l := &Log{set: s, Info: info, Pattern: pattern, needsRescan: true}
	l.skipped, l.HasSkipped = saved.Skipped, saved.HasSkipped
	for _, at := range saved.Parts {
		if at.HeadSize <= 0 || at.Offset < 0 || at.Offset > at.Seen {
			s.Warn(fmt.Errorf("the saved position in %s is impossible, so it is read from its start", at.Path))
			continue
		}
		p := &part{position: at, log: l, next: at.Offset}
		l.parts, s.owners[at.Inode] = append(l.parts, p), p
	}
	s.Logs[l.Info.Path] = l
	return l
}

// Remove closes a log's files. What it has read past its saved position is dropped.
func (s *Set) Remove(l *Log) {
	l.forget(func(p *part) bool {
		p.detach()
		return true
	})
	delete(s.Logs, l.Info.Path)
}

// MergeInto gives the positions of a log to another, whose rotated file it has turned out to be.
func (l *Log) MergeInto(into *Log) {
	for _, p := range l.parts {
		p.log, p.foundAt = into, nil
	}
	l.parts, into.parts, into.needsRescan = nil, slices.Concat(l.parts, into.parts), true
	if into.skipped == nil {
		into.skipped = map[string]skipped{}
	}
	maps.Copy(into.skipped, l.skipped)
}

// Abandon reports the gaps of a log whose folder has not come back, and marks them in saved as reported.
func (s *Set) Abandon(info annotator.StreamInfo, saved Saved) {
	for i, at := range saved.Parts {
		if at.Growing {
			p := part{position: at, log: &Log{set: s, Info: info}, next: at.Offset}
			p.giveUp()
			saved.Parts[i].Growing = false
		}
	}
}

// Gap tells of lines that may be lost.
func (s *Set) Gap(info annotator.StreamInfo, message, fix string) {
	s.Intake.Notice(annotator.Event{
		Time: time.Now().UTC(), Slug: "sidenote-file-gap", Message: message, Fix: fix, Replica: info.Replica,
		Source: annotator.Place{Kind: annotator.FromFile, Path: info.Path, Offset: info.Offset},
	})
}

// warn reports an error, if there is one. A file that has moved is no problem, since the next rescan finds it.
func (s *Set) warn(err error) {
	if err != nil && !folders.IsAbsent(err) {
		s.Warn(err)
	}
}

// Lag gives how many bytes the open files hold that have not been read.
func (s *Set) Lag() (bytes int64) {
	for key, value := range s.reading.Range {
		f, size := key.(*file), value.(int64)
		if info, err := f.stored.Load().Stat(); err == nil { // it fails without a descriptor
			size = info.Size()
		}
		bytes += max(0, size-f.consumed.Load())
	}
	return bytes
}
