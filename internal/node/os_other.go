//go:build !linux && !darwin

package node

import (
	"errors"
	"io/fs"
	"runtime"
)

func findProcess(Dir, fs.FileInfo, int) Presence {
	return Presence{State: Unknown, Evidence: "it has a spacetime.pid, which a node that died leaves behind too"}
}

func statOf(info fs.FileInfo) stat { return stat{links: 1, stored: info.Size()} }

func hasACL(string) bool { return true }

// MeasureDisk would measure the file system that holds a folder.
func MeasureDisk(string) (Space, error) {
	return Space{}, errors.New("sidenote cannot measure it on " + runtime.GOOS)
}

// ReadOnly would report whether a path is on a file system that is mounted read-only.
func ReadOnly(string, bool) bool { return false }
