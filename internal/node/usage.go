package node

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"sidenote/internal/node/internal/raw"
)

// A Usage is the room that the files below a folder take.
type Usage struct {
	Bytes int64
	// Recent is the part in files that were written after a given time.
	Recent    int64
	LastWrite time.Time
	// Share is like Bytes, but divides a file among its hard links. So the shares of several folders add up.
	Share int64
	Files int
}

// MeasureUsage adds up the blocks below some folders, as du does. Hard links count once, and holes not at all.
// A folder that is not there takes no room.
func MeasureUsage(ctx context.Context, recent time.Time, folders ...string) (usage Usage, err error) {
	counted := map[uint64]bool{}
	visit := func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return raw.UnlessMissing(err) // a live node renames files
		}
		info, err := entry.Info()
		if err == nil {
			usage.add(info, recent, counted)
		}
		return cmp.Or(raw.UnlessMissing(err), ctx.Err())
	}
	for _, folder := range folders { // the separator makes the walk follow a folder that is a link
		err = cmp.Or(err, filepath.WalkDir(folder+string(os.PathSeparator), visit))
	}
	return usage, err
}

func (u *Usage) add(info fs.FileInfo, recent time.Time, counted map[uint64]bool) {
	file := statOf(info)
	u.Files, u.Share = u.Files+1, u.Share+file.stored/file.links
	if file.links > 1 {
		if counted[file.inode] {
			return
		}
		counted[file.inode] = true
	}
	u.Bytes += file.stored
	if info.ModTime().After(recent) {
		u.Recent += file.stored
	}
	if info.ModTime().After(u.LastWrite) {
		u.LastWrite = info.ModTime().UTC()
	}
}
