// Package commitlog reads the segments and indexes of a database's commitlog,
// in format 1, which every release from 1.0.0 writes. It streams, trusts no
// length that it reads, and takes no lock. Start with [List] and [Segment.Open].
package commitlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidenote/internal/node/internal/raw"
)

// The endings of the files' names.
const (
	SegmentSuffix = ".stdb.log"
	indexSuffix   = ".stdb.ofs"
)

// Header begins every segment: the magic, the format, the kind of checksum, and two spare bytes.
const Header = magic + "\x01\x00\x00\x00"

const (
	magic = "(ds)^2"
	// Format is the version that a header gives.
	Format = 1
	// HeaderSize is where a segment's first commit starts.
	HeaderSize = int64(len(Header))
)

// A Segment is one file of a commitlog.
type Segment struct {
	Path string
	// First is the transaction that its name gives.
	First    uint64
	Size     int64
	Modified time.Time
}

// Name gives the file name of the segment that starts with this transaction.
func Name(first uint64) string { return fmt.Sprintf("%020d%s", first, SegmentSuffix) }

// IndexPath is where the segment's index is, if it has one.
func (s Segment) IndexPath() string { return strings.TrimSuffix(s.Path, SegmentSuffix) + indexSuffix }

// LockPath is the file that a node locks while it makes the segment at a path.
func LockPath(segment string) string { return strings.TrimSuffix(segment, ".log") + ".lock" }

// A Listing is what a commitlog's folder holds.
type Listing struct {
	// Segments are oldest first. Gone are the segments of which only the index is left.
	Segments, Gone []Segment
	// Irregular have a segment's name, but are symbolic links or folders. The node skips them.
	Irregular []Segment
	// Misnamed are files that the node counts as segments, although their numbers are not in 20 digits.
	Misnamed []Segment
	// Displaced have a segment's name with a further ending, or lie in a folder within. The node skips them.
	Displaced []Segment
	// Partial are the temporary files that rsync leaves when it is cut short.
	Partial []string
}

var partialCopy = regexp.MustCompile(`^\.\d{20}\.stdb\.(log|ofs)\.[[:alnum:]]{6}$`)

// List sorts the entries of dir as the node does.
func List(dir string) (l Listing, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Listing{}, err
	}
	var present string // the last segment's path. Its index comes after it
	for _, entry := range entries {
		digits, _, _ := strings.Cut(entry.Name(), ".")
		first, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, 64)
		suffix := entry.Name()[len(digits):]
		s := Segment{Path: dir + string(filepath.Separator) + entry.Name(), First: first}
		switch regular := entry.Type().IsRegular(); {
		case err != nil && entry.IsDir():
			within, _ := List(s.Path) // such as lost+found, which may not be read
			l.Displaced = slices.Concat(l.Displaced, within.Segments, within.Displaced)
		case digits == "" && partialCopy.MatchString(suffix):
			l.Partial = append(l.Partial, s.Path)
		case err != nil:
		case len(digits) != 20 || digits[0] == '+':
			if regular && suffix == SegmentSuffix {
				l.Misnamed = append(l.Misnamed, s)
			}
		case regular && suffix == indexSuffix:
			if s.Path = strings.TrimSuffix(s.Path, indexSuffix) + SegmentSuffix; s.Path != present {
				l.Gone = append(l.Gone, s)
			}
		case regular && suffix == SegmentSuffix:
			info, err := entry.Info()
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return Listing{}, err
			}
			s.Size, s.Modified = info.Size(), info.ModTime()
			l.Segments, present = append(l.Segments, s), s.Path
		case suffix == SegmentSuffix:
			l.Irregular, present = append(l.Irregular, s), s.Path
		case regular && strings.HasPrefix(suffix, SegmentSuffix):
			l.Displaced = append(l.Displaced, s)
		}
	}
	return l, nil
}

// An Entry of an index says where a commit starts.
type Entry struct {
	Transaction uint64
	Position    int64
}

// maxIndexEntries is four times what the index of a segment of the default size holds.
const maxIndexEntries = 1 << 20

// ReadIndex gives the entries of the segment's index. A missing index has none.
func (s Segment) ReadIndex() (entries []Entry, _ error) {
	file, _, err := raw.Open(s.IndexPath())
	if err != nil {
		return nil, raw.UnlessMissing(err)
	}
	defer func() { _ = file.Close() }() // it was only read
	content, entry := bufio.NewReader(file), make([]byte, 16)
	for len(entries) < maxIndexEntries {
		if _, err := io.ReadFull(content, entry); err != nil || le.Uint64(entry) == 0 {
			return entries, raw.DiskError(err)
		}
		entries = append(entries, Entry{le.Uint64(entry), int64(le.Uint64(entry[8:]))})
	}
	return nil, &fs.PathError{Op: "read", Path: s.IndexPath(), Err: fmt.Errorf("more than %d entries", maxIndexEntries)}
}
