// Package bounded reads whole files, and refuses one that is too large before it takes much time or memory.
package bounded

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// A Limit is a size in bytes. It is also the error of an input that is larger.
type Limit int

func (l Limit) Error() string {
	if l < 1<<20 {
		return fmt.Sprintf("larger than the limit of %d KiB", int(l>>10))
	}
	return fmt.Sprintf("larger than the limit of %d MiB", int(l>>20))
}

// ReadFile reads a file, a pipe or a device.
func ReadFile(path string, limit Limit) ([]byte, error) {
	return Decode(path, limit, func(r *bufio.Reader) ([]byte, error) { return ReadAll(r, limit) })
}

// Decode is ReadFile with another way to read, which must keep to a limit. It does not wait for a pipe's writer.
func Decode(path string, limit Limit, read func(*bufio.Reader) ([]byte, error)) (data []byte, _ error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err == nil && info.Size() > int64(limit) {
		err = limit
	} else if err == nil {
		data, err = read(bufio.NewReader(file))
	}
	if err == nil && len(data) == 0 && info.Mode()&fs.ModeNamedPipe != 0 {
		err = errors.New("a pipe that nothing writes to")
	}
	if _, hasPath := errors.AsType[*fs.PathError](err); err != nil && !hasPath {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return data, err
}

// ReadAll joins what it has read only if that fits. io.ReadAll would take twice the limit before a refusal.
func ReadAll(r io.Reader, limit Limit) ([]byte, error) {
	var chunks [][]byte
	buffer := make([]byte, 32<<10)
	for size := 0; ; {
		n, err := r.Read(buffer)
		chunks, size = append(chunks, bytes.Clone(buffer[:n])), size+n
		switch {
		case size > int(limit):
			return nil, limit
		case errors.Is(err, io.EOF):
			return bytes.Join(chunks, nil), nil
		case err != nil:
			return nil, err
		}
	}
}
