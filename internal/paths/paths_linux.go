package paths

import (
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Born gives when a file was made, in Unix nanoseconds, or 0 if that is not known.
// The time tells a renamed file from a new one that reuses a deleted file's inode.
func Born(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// MountedFrom gives the path, in its own file system, of a file that is mounted by itself, and "" for any other file.
// That path follows a rename.
func MountedFrom(path string) string {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MNT_ID, &stat)
	if err != nil || stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return ""
	}
	mounts, _ := procfs.GetMounts() // without /proc, no mount is known
	for _, mount := range mounts {
		if mount.MountID == int(stat.Mnt_id) {
			return mount.Root
		}
	}
	return ""
}
