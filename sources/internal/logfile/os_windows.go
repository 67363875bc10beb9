package logfile

import (
	"io/fs"
	"math"
	"os"

	"github.com/nxadm/tail/winfile"
)

// openShared lets others rename or delete the file while it is open, which os.Open does not.
func openShared(path string) (*os.File, error) { return winfile.OpenFile(path, os.O_RDONLY, 0) }

// inodeOf has no answer here, so content alone tells closed files apart.
func inodeOf(fs.FileInfo) uint64 { return 0 }

// isDeleted cannot tell here, and assumes the worse.
func isDeleted(fs.FileInfo) bool { return true }

// SkipHole finds no holes here.
func SkipHole(*os.File, int64, int64) int64 { return 0 }

// DescriptorLimit gives how many files the process may have open.
func DescriptorLimit() int { return math.MaxInt32 }
