package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/internal/paths"
	"sidenote/sources/internal/logfile"
	"sidenote/sources/internal/rotation"
	"sidenote/sources/internal/spool"
)

// readSize is how much is read at once: enough for a scan to pay off, and
// little enough to stay in the processor's cache.
const readSize = 256 << 10

// Saved reads a journal, files, folders and pipes once, from start to end, one after another.
type Saved struct {
	// JournalUntil is the time of the last record that was read from the journal, or zero. Read sets it.
	JournalUntil time.Time

	stdin    io.Reader
	onError  func(error)
	paths    []string
	stderr   map[string]bool // the paths that are the node's stderr
	output   os.FileInfo     // or nil
	size     int64
	consumed atomic.Int64

	readJournal func(context.Context, *annotator.Intake) // or nil
}

// NewSaved finds the logs that the arguments name, where "-" is stdin. What cannot be read goes to onError, and the
// rest is still read. The output file is left out, since reading it would never end.
func NewSaved(args []string, stdin io.Reader, output *os.File, onError func(error)) *Saved {
	s := &Saved{stdin: stdin, onError: onError, stderr: map[string]bool{}}
	s.output, _ = output.Stat() // nil if there is none
	for _, arg := range args {
		s.add(arg)
	}
	sortRotated(s.paths)
	return s
}

// AddStderr adds files that hold the node's stderr, to be read last. If the other logs are in a data directory, the
// files belong to that directory's node.
func (s *Saved) AddStderr(args ...string) {
	for _, arg := range args {
		s.Skip(arg) // it may lie in a folder that is read too
		before := len(s.paths)
		s.add(arg)
		for _, path := range s.paths[before:] {
			s.stderr[path] = true
		}
	}
	sortRotated(s.paths)
}

// sortRotated puts the neighbouring files of one log oldest first, which a shell's `x.log*` does not.
func sortRotated(files []string) {
	for len(files) > 1 {
		n, log := 1, logOf(files[0])
		for n < len(files) && logOf(files[n]) == log {
			n++
		}
		rotation.Sort(files[:n], isLog)
		files = files[n:]
	}
}

// AddJournal checks that a journal can be read, and has it read first. An entry that the files hold too is taken only
// from the files. Since and until, where they are set, limit the reading to about that window. A unit or identifier
// without any record goes to onError, as does a part that cannot be read.
func (s *Saved) AddJournal(query JournalQuery, since, until time.Time, onError func(error)) error {
	if err := query.Check(onError); err != nil {
		return err
	}
	// An entry's own time is a little before its record's, and its first line may lie before the window.
	const slack = time.Minute
	if !since.IsZero() {
		since = since.Add(-slack)
	}
	if !until.IsZero() {
		until = until.Add(slack)
	}
	s.readJournal = func(ctx context.Context, in *annotator.Intake) {
		log := nodeLogAmong(s.paths)
		defer log.close()
		stream := in.Open(journalInfo(query, log))
		defer stream.Close()
		err := query.Scan(ctx, since, until, func(r *annotator.JournalRecord) {
			s.JournalUntil = r.Time
			stream.Record(r)
		})
		if err != nil {
			onError(err)
		}
	}
	return nil
}

func (s *Saved) add(arg string) {
	if arg == "-" {
		s.paths = append(s.paths, arg)
		return
	}
	for _, path := range logsIn(arg, s.onError) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			s.onError(err)
		case s.output != nil && info.Mode().IsRegular() && os.SameFile(info, s.output):
			if path == arg {
				s.onError(fmt.Errorf("%s is also the output: choose another --output", path))
			}
		default:
			s.paths, s.size = append(s.paths, path), s.size+info.Size()
		}
	}
}

// Streams describes what will be read, in order.
func (s *Saved) Streams() []annotator.StreamInfo {
	streams, dataDir := make([]annotator.StreamInfo, len(s.paths)), dataDirAmong(s.paths)
	for i, path := range s.paths {
		streams[i] = fileInfo(path)
		if s.stderr[path] {
			streams[i] = stderrInfo(path, dataDir)
		}
		if path == "-" {
			streams[i].Kind, streams[i].Path = annotator.FromStdin, ""
		}
	}
	return streams
}

// Skip leaves out a further file that the run writes, if it lies among the logs.
func (s *Saved) Skip(path string) {
	s.paths = slices.DeleteFunc(s.paths, func(other string) bool { return paths.Same(path, other) })
}

// Progress gives how many of the files' bytes have been read, and their total.
func (s *Saved) Progress() (read, total int64) { return s.consumed.Load(), s.size }

// Read implements [annotator.Source].
func (s *Saved) Read(ctx context.Context, in *annotator.Intake) error {
	streams, nodes := s.Streams(), annotator.Nodes{}
	for _, info := range streams {
		if _, done := nodes[info.Node]; !done {
			nodes[info.Node] = describeNode(info.Node)
		}
	}
	in.Learn(nodes)
	if s.readJournal != nil {
		s.readJournal(ctx, in)
	}
	buffer := make([]byte, readSize)
	read := func(stream *annotator.Stream, info annotator.StreamInfo) error {
		if info.Kind == annotator.FromStdin {
			return named("stdin", copyLive(ctx, stream, s.stdin, buffer))
		}
		return named(info.Path, copyFile(ctx, stream, info.Path, buffer, func(n int64) { s.consumed.Add(n) }))
	}
	for ; len(streams) > 0 && ctx.Err() == nil; streams = streams[1:] {
		stream := in.Open(streams[0])
		err := read(stream, streams[0])
		for err == nil && len(streams) > 1 && precedes(streams[0], streams[1]) && stream.NextFile(streams[1].Path) {
			streams = streams[1:]
			err = read(stream, streams[0])
		}
		stream.Close()
		if err != nil && ctx.Err() == nil {
			s.onError(err)
		}
	}
	return nil
}

// precedes reports whether a file is an earlier one of the same log.
func precedes(a, b annotator.StreamInfo) bool {
	return a.Path != b.Path && a.Channel == b.Channel && logOf(a.Path) == logOf(b.Path)
}

// copyFile writes the text of a file or a FIFO to a stream. Of a regular file, it reports the size of each read.
func copyFile(ctx context.Context, stream *annotator.Stream, path string, buffer []byte, onRead func(int64)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return copyLive(ctx, stream, file, buffer)
	}
	var read, written int64
	write := func(text []byte) {
		n, _ := stream.Write(text)                // never fails
		offset, _ := file.Seek(0, io.SeekCurrent) // after an error, holes are read and no progress is shown
		// Only in a plain file is the text's end at the file's offset.
		if written += int64(n); written == offset && n > 0 && text[n-1] == 0 {
			hole := logfile.SkipHole(file, offset, info.Size())
			stream.Skip(hole)
			written, offset = written+hole, offset+hole
		}
		onRead(offset - read)
		read = offset
	}
	return copyText(ctx, write, file, buffer)
}

// named puts a name before an error that has no path of its own.
func named(name string, err error) error {
	if _, hasPath := errors.AsType[*os.PathError](err); err == nil || hasPath {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// copyText writes a log's text, until it ends or ctx does.
func copyText(ctx context.Context, write func([]byte), stored io.Reader, buffer []byte) error {
	text, err := logfile.OpenText(stored)
	for err == nil && ctx.Err() == nil {
		var n int
		n, err = text.Read(buffer)
		write(buffer[:n])
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed data is cut short; what came before the cut was read")
	}
	return err
}

// copyLive is copyText for a pipe, whose reads block. It does not wait for a read once ctx is done.
func copyLive(ctx context.Context, stream *annotator.Stream, pipe io.Reader, buffer []byte) error {
	chunks, failure := make(chan spool.Chunk), make(chan error, 1)
	go func() {
		failure <- copyText(ctx, writeTo(ctx, chunks), pipe, buffer)
		close(chunks)
	}()
	if feed(ctx, stream, chunks); ctx.Err() != nil {
		return nil
	}
	return <-failure
}
