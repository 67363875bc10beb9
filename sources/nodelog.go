package sources

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
	"sidenote/sources/internal/rotation"
)

// A nodeLog tells which entries of the node's stdout its log files hold too. A log file can have holes: it lacks
// whatever was logged while its disk was full, or while disk logging was off. So the files are walked in step with the
// stream, and an entry that is in doubt comes twice rather than never.
type nodeLog struct {
	dataDir string
	list    func() []string
	live    bool      // whether the files may still grow
	since   time.Time // the follower skips the files' entries before this time

	files  []*stampReader // nil until they are opened
	missed bool           // whether the files lacked the last entry
}

// nodeLogAmong finds the node's log among files to be read, or gives nil.
func nodeLogAmong(paths []string) *nodeLog {
	dataDir := dataDirAmong(paths)
	isOther := func(path string) bool { return fileInfo(path).Channel != annotator.NodeLog }
	logs := slices.DeleteFunc(slices.Clone(paths), isOther)
	if dataDir == "" || len(logs) == 0 {
		return nil
	}
	return &nodeLog{dataDir: dataDir, list: func() []string { return logs }}
}

// liveNodeLog is the log in a data directory that is being followed, or nil if dataDir is "".
func liveNodeLog(dataDir string, since time.Time) *nodeLog {
	if dataDir == "" {
		return nil
	}
	log := node.Dir(dataDir).Log()
	return &nodeLog{dataDir: paths.Absolute(dataDir), live: true, since: since, list: func() []string {
		names := folders.Cache{}.List(filepath.Dir(log)).Names // what cannot be listed holds nothing
		return append(rotation.Of(log, names), log)
	}}
}

// pair assigns a stream to this log's node, and has the stream leave out the entries that the log holds.
func (n *nodeLog) pair(info annotator.StreamInfo) annotator.StreamInfo {
	if n != nil {
		info.Node, info.NodeLog = n.dataDir, n
	}
	return info
}

// Holds implements [annotator.EntrySet].
func (n *nodeLog) Holds(stamp time.Time) bool {
	if stamp.Before(n.since) {
		return false
	}
	next := n.from(stamp)
	for start := time.Now(); next.IsZero() && n.live; time.Sleep(annotator.CopyDelay / 20) {
		n.close() // the files may have been rotated
		next = n.from(stamp)
		if !next.IsZero() || n.missed || time.Since(start) > annotator.CopyDelay {
			break
		}
	}
	n.missed = next.IsZero() || next.Sub(stamp) > annotator.CopyDelay
	return !n.missed
}

// from gives the files' first time at or after stamp, or zero.
func (n *nodeLog) from(stamp time.Time) (first time.Time) {
	if n.files == nil {
		n.files = []*stampReader{}
		for _, path := range n.list() {
			if file := openStamps(path, stamp); file != nil {
				n.files = append(n.files, file)
			}
		}
	}
	for _, file := range n.files {
		if file.advance(stamp) && (first.IsZero() || file.stamp.Before(first)) {
			first = file.stamp
		}
	}
	return first
}

// close closes the files until the next call of Holds.
func (n *nodeLog) close() {
	if n == nil {
		return
	}
	for _, file := range n.files {
		_ = file.stored.Close() // it was only read
	}
	n.files = nil
}

// A stampReader walks the times of a file's entries.
type stampReader struct {
	stored *os.File
	lines  *bufio.Reader
	stamp  time.Time
}

// openStamps opens a file at or before a time. It gives nil if the file is too old to hold that time, or cannot be
// read.
func openStamps(path string, at time.Time) *stampReader {
	const coarsest = 2 * time.Second // of file times
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Add(coarsest).Before(at) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	r := &stampReader{stored: file, lines: bufio.NewReader(strings.NewReader(""))}
	if slices.Contains([]string{".gz", ".zst"}, strings.ToLower(filepath.Ext(path))) {
		if text, err := logfile.OpenText(file); err == nil {
			r.lines.Reset(text)
		}
		return r
	}
	const page, endless = 64 << 10, 1 << 62
	seek := func(n int, size int64) {
		r.lines.Reset(io.NewSectionReader(file, int64(n)*page, size))
		r.stamp = time.Time{}
	}
	seek(sort.Search(int(info.Size()/page), func(n int) bool {
		seek(n+1, page)
		return !r.advance(time.Unix(0, 0)) || !r.stamp.Before(at)
	}), endless)
	return r
}

// advance reads on to the first stamp that is not before a time, and reports whether there is one.
func (r *stampReader) advance(to time.Time) bool {
	for r.stamp.Before(to) {
		line, err := r.lines.ReadSlice('\n')
		if at := node.TimeOf(bytes.TrimLeft(line, "\x00")); at != 0 {
			r.stamp = time.UnixMicro(at)
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
	}
	return true
}
