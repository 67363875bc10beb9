//go:build linux || darwin

package watchdog

import "syscall"

// isFull allows for file systems that refuse writes while they still show a little room.
func isFull(folder string) bool {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil {
		return false
	}
	noBlocks := disk.Bavail*uint64(disk.Bsize) < 1<<20 && disk.Bavail*100 < disk.Blocks
	return noBlocks || disk.Files > 0 && disk.Ffree == 0
}
