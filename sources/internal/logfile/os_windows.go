package logfile

import (
	"io/fs"
	"os"

	"github.com/nxadm/tail/winfile"
)

// openShared lets others rename or delete the file while it is open, which os.Open does not.
func openShared(path string) (*os.File, error) { return winfile.OpenFile(path, os.O_RDONLY, 0) }

// inodeOf has no answer here, so content alone tells closed files apart.
func inodeOf(fs.FileInfo) uint64 { return 0 }
