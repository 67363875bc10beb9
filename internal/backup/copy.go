package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/snapshot"
)

const (
	// piece is how much is copied between two looks at the context and the free space.
	piece = 16 << 20
	// maxDepth ends a walk that follows a link in a circle.
	maxDepth = 12
)

// A copier copies one data directory. It follows links, so that no copy depends on the node's files.
type copier struct {
	ctx  context.Context
	from node.Dir
	// isLive is set if a node may be writing there.
	isLive bool
	// checked has the segments and snapshots of the copy that are links to files which a check has read.
	checked map[string]bool
	// written counts the bytes that were copied, and linked those that were found in an earlier backup.
	written, linked atomic.Int64
	// guarded is the data directory of a node that may be running, if the copy is on the same disk.
	guarded string
}

// A twin is an earlier copy of a file or folder, to which an unchanged file can be linked.
type twin struct {
	path string
	// isChecked is set if a backup's check has read it, and isSame if it is a copy of the very same file.
	// Any other twin may have been damaged since, and is compared.
	isChecked, isSame bool
}

// entry copies a file or a folder, and reports whether all of it was linked to checked twins.
func (c *copier) entry(from, to string, twins []twin, depth int) (isChecked bool, _ error) {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(from); err == nil {
			return false, os.Symlink(target, to) // the check tells whether that matters
		}
		return false, nil // a live node renames files
	case err != nil || c.ctx.Err() != nil:
		return false, cmp.Or(err, c.ctx.Err())
	case depth > maxDepth:
		return false, fmt.Errorf("%s lies too deep: does a link lead in a circle?", from)
	case info.IsDir():
		isChecked, err = c.folder(from, to, twins, depth)
		keepAttributes(to, info)
	case info.Mode().IsRegular():
		isChecked, err = c.file(from, to, twins, info)
	}
	if folder := filepath.Dir(to); isChecked && (node.IsCommitlog(folder) || node.IsSnapshots(folder)) {
		c.checked[to] = true
	}
	return isChecked, err
}

func (c *copier) folder(from, to string, twins []twin, depth int) (isChecked bool, _ error) {
	names, err := c.list(from)
	if err := cmp.Or(err, os.Mkdir(to, 0o700)); err != nil {
		return false, err
	}
	isChecked = true
	for i, name := range names {
		var within []twin
		for _, t := range twins {
			within = append(within, twin{filepath.Join(t.path, name), t.isChecked, t.isSame})
		}
		switch {
		case from == c.from.ControlDB(), i == 0 && c.isLive && node.IsCommitlog(from):
			within = nil // the node writes these in place, so their size and time may not show a change
		case i > 0 && node.IsSnapshots(from): // a snapshot shares its unchanged pages with the one before
			within = append(within, twin{path: filepath.Join(to, names[i-1]), isSame: true})
		}
		each, err := c.entry(filepath.Join(from, name), filepath.Join(to, name), within, depth+1)
		if isChecked = isChecked && each; err != nil {
			return false, err
		}
	}
	return isChecked, nil
}

// list gives what to copy of a folder, in an order that lets nothing refer to what the copy lacks:
// the control database before the replicas, the snapshots before the commitlog, and an index before its segment.
func (c *copier) list(folder string) (names []string, _ error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	skipped := map[string]bool{c.from.PIDFile(): true}
	if c.isLive && node.IsSnapshots(folder) {
		snapshots, _ := snapshot.List(folder) // any error has come already
		for _, s := range snapshots {
			skipped[s.Path], skipped[s.LockPath()] = s.Locked, true
		}
	}
	for _, entry := range entries {
		name := entry.Name()
		if !skipped[filepath.Join(folder, name)] && name != "lost+found" && !strings.HasPrefix(name, check.AsidePrefix) &&
			(!c.isLive || !strings.HasSuffix(name, "._tmp") && !strings.HasPrefix(name, ".tmp")) {
			names = append(names, name)
		}
	}
	if node.IsCommitlog(folder) || filepath.Dir(folder) == c.from.Replicas() {
		slices.Reverse(names)
	}
	return names, err
}

func (c *copier) file(from, to string, twins []twin, info fs.FileInfo) (isChecked bool, _ error) {
	for _, t := range twins {
		// If someone has linked a backup's file into the node, the next backup must not share it too.
		other, err := os.Lstat(t.path)
		if err == nil && isUnchanged(info, other) && (t.isSame || !os.SameFile(info, other)) &&
			(t.isChecked || t.isSame || c.isEqual(from, t.path)) && os.Link(t.path, to) == nil {
			if !t.isSame {
				c.linked.Add(info.Size())
			}
			return t.isChecked, nil
		}
	}
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = source.Close() }()      // it was only read
	if info, err = source.Stat(); err != nil { // compression may have replaced it
		return false, err
	}
	return false, c.write(to, source, info.Size(), info)
}

func (c *copier) isEqual(a, b string) bool {
	sumA, _, errA := node.Checksum(c.ctx, a)
	sumB, _, errB := node.Checksum(c.ctx, b)
	return errA == nil && errB == nil && sumA == sumB
}

func isUnchanged(a, b fs.FileInfo) bool {
	userA, groupA := node.Owner(a)
	userB, groupB := node.Owner(b)
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() &&
		(userA == userB && groupA == groupB || os.Geteuid() != 0)
}

// write makes a new file like another, of at most size bytes.
func (c *copier) write(path string, content io.Reader, size int64, like fs.FileInfo) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var out io.Writer = file // between two files, the kernel does the copying
	if node.IsSparse(like) {
		out = holeWriter{file}
	}
	var done, n int64
	for ; done < size && err == nil; done += n {
		next := min(piece, size-done)
		if err = cmp.Or(c.ctx.Err(), c.spareTheNode(uint64(next))); err != nil {
			break
		}
		if n, err = io.CopyN(out, content, next); out == file {
			c.written.Add(n)
		}
	}
	if err == nil || errors.Is(err, io.EOF) { // a log may have been truncated meanwhile
		err = file.Truncate(done)
	}
	err = errors.Join(err, file.Close())
	keepAttributes(path, like)
	return err
}

// A holeWriter skips zeros, of which an index mostly consists.
type holeWriter struct{ file *os.File }

func (w holeWriter) Write(data []byte) (int, error) {
	if bytes.Count(data, []byte{0}) < len(data) {
		return w.file.Write(data)
	}
	_, err := w.file.Seek(int64(len(data)), io.SeekCurrent)
	return len(data), err
}

// spareTheNode stops a copy before it fills the node's own disk, which would end the node.
func (c *copier) spareTheNode(bytes uint64) error {
	if space, _ := node.MeasureDisk(c.guarded); space.Total > 0 && space.Free < bytes+min(256<<20, space.Total/20) {
		return errors.New("the copy would fill the node's own disk: copy to another disk")
	}
	return nil
}

// keepAttributes does what this user and this file system allow.
func keepAttributes(path string, like fs.FileInfo) {
	user, group := node.Owner(like)
	_ = os.Lchown(path, int(user), int(group))
	_ = os.Chmod(path, like.Mode().Perm())
	_ = os.Chtimes(path, time.Time{}, like.ModTime())
}
