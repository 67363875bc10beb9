package paths

import "golang.org/x/sys/unix"

// Born gives when a file was made, in Unix nanoseconds, or 0 if that is not known.
// The time tells a renamed file from a new one that reuses a deleted file's inode.
func Born(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
