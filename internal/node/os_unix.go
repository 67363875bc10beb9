//go:build linux || darwin

package node

import (
	"errors"
	"io/fs"
	"syscall"
)

func statOf(info fs.FileInfo) stat {
	s := info.Sys().(*syscall.Stat_t)
	links := max(int64(s.Nlink), 1)
	if info.IsDir() {
		links = 1
	}
	return stat{
		device: uint64(s.Dev), inode: s.Ino, links: links, //nolint:unconvert // its type differs by system
		user: s.Uid, group: s.Gid, stored: s.Blocks * 512,
	}
}

// MeasureDisk measures the file system that holds dir.
func MeasureDisk(dir string) (Space, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return Space{}, err
	}
	return diskOf(&stat)
}

func diskOf(stat *syscall.Statfs_t) (Space, error) {
	if stat.Blocks == 0 {
		return Space{}, errors.New("its file system gives no size")
	}
	return Space{
		Free: stat.Bavail * blockSize(stat), Total: stat.Blocks * blockSize(stat),
		OutOfInodes: stat.Files > 0 && stat.Ffree == 0,
	}, nil
}
