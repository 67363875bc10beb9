package backup

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncTree makes all below a folder last through a power cut. One call for the file system beats one for each file.
func syncTree(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd()))), folder.Close())
}
