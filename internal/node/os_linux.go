package node

import (
	"cmp"
	"syscall"
)

// blockSize is the unit of the counts. Bsize is only the best size for a write, which on virtiofs is far larger.
func blockSize(stat *syscall.Statfs_t) uint64 { return uint64(cmp.Or(stat.Frsize, stat.Bsize)) }

func hasACL(path string) bool {
	_, err := syscall.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil
}
