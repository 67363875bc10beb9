// Package raw reads a node's files without trusting them.
package raw

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Errors of a file that is not what its name says.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("larger than any that a node writes")
)

// Open opens a regular file for reading. It does not wait for a pipe in its place.
func Open(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// ReadFile reads a regular file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if info.Size() > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	return ReadAt(file, make([]byte, info.Size()), 0)
}

// ReadPart reads at most size bytes of a regular file. A negative position counts from the end.
func ReadPart(path string, position, size int64) (string, error) {
	file, info, err := Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	if position < 0 {
		position = max(0, info.Size()+position)
	}
	part, err := ReadAt(file, make([]byte, min(size, info.Size())), position)
	return string(part), err
}

// ReadAt fills as much of buffer as the file has, and gives that part. The file's end is no error.
func ReadAt(file io.ReaderAt, buffer []byte, position int64) ([]byte, error) {
	n, err := file.ReadAt(buffer, position)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// UnlessMissing gives err, unless it only says that something is not there.
func UnlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// DiskError gives err if the file could not be read, and nil if only its content is wrong.
func DiskError(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return nil
}
