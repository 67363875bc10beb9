package logfile

import "golang.org/x/sys/unix"

// birthOf gives when a file was created, in Unix nanoseconds, or 0 if that is not known. The time tells a renamed file
// from a new file that reuses a deleted file's inode.
func birthOf(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
