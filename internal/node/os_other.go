//go:build !linux && !darwin

package node

import (
	"errors"
	"io/fs"
	"runtime"
)

func probeProcess(fs.FileInfo, int) (State, string) {
	return Unknown, "it has a spacetime.pid, which a node that died leaves behind too"
}

// MeasureDisk would measure the file system that holds a folder.
func MeasureDisk(string) (Disk, error) {
	return Disk{}, errors.New("sidenote cannot measure it on " + runtime.GOOS)
}
