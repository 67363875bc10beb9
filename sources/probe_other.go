//go:build !linux && !darwin

package sources

import (
	"errors"
	"io/fs"
	"runtime"
)

func probeProcess(fs.FileInfo, int) (NodeState, string) {
	return StateUnknown, "it has a spacetime.pid, which a node that died leaves behind too"
}

// ProbeDisk would measure the file system that holds a folder.
func ProbeDisk(string) (DiskSpace, error) {
	return DiskSpace{}, errors.New("sidenote cannot measure it on " + runtime.GOOS)
}
