package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// An Obstruction is what stands at a path in place of the folder or file that a node opens, or makes, there.
// It completes the sentence "This is ...". The zero value is none.
type Obstruction string

// The obstructions.
const (
	DanglingLink Obstruction = "a symbolic link to something that is not there"
	NotAFolder   Obstruction = "a file, where the node needs a folder"
	NotAFile     Obstruction = "a folder, where the node needs a file"
)

// FolderObstruction looks at the last part of a folder's path. What cannot be seen obstructs nothing.
func FolderObstruction(path string) Obstruction {
	switch info, err := os.Stat(path); {
	case err == nil && !info.IsDir():
		return NotAFolder
	case errors.Is(err, fs.ErrNotExist) && linkTarget(path) != "":
		return DanglingLink
	}
	return ""
}

// FileObstruction is [FolderObstruction] for a file. The node makes one through a link, but not its folder.
func FileObstruction(path string) Obstruction {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return NotAFile
	}
	if errors.Is(err, fs.ErrNotExist) && linkTarget(path) != "" {
		folder, _ := filepath.Split(linkTarget(path))
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			return DanglingLink
		}
	}
	return ""
}

// linkTarget gives "" for what is no link. It leaves ".." to the system, since the link's folder may be a link too.
func linkTarget(path string) string {
	target, err := os.Readlink(path)
	if err != nil || filepath.IsAbs(target) {
		return target
	}
	return filepath.Dir(path) + string(filepath.Separator) + target
}
