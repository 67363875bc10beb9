//go:build !unix

package logfile

import "io/fs"

// inodeOf has no answer here, so content alone tells closed files apart.
func inodeOf(fs.FileInfo) uint64 { return 0 }
