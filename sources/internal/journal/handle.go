// Package journal reads systemd's journal through libsystemd.
package journal

import (
	"cmp"
	"errors"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// library is what is used of sdjournal, which not every build has.
type library interface {
	AddMatch(string) error
	AddDisjunction() error
	FlushMatches()
	SeekHead() error
	SeekTail() error
	SeekCursor(string) error
	SeekRealtimeUsec(uint64) error
	Next() (uint64, error)
	Previous() (uint64, error)
	Wait(time.Duration) int
	GetCursor() (string, error)
	GetData(string) (string, error)
	GetUniqueValues(string) ([]string, error)
	GetUsage() (uint64, error)
	Close() error
}

// A handle is an open journal. It belongs to the goroutine that opened it.
type handle struct {
	library
	// fields caches the fields of the current record.
	fields map[string]string
	err    error // the first error in reading a field
}

// open opens the journal in a folder, or this machine's if dir is "".
func open(dir string) (*handle, error) {
	runtime.LockOSThread() // libsystemd wants one thread for a handle's life
	lib, err := openLibrary(dir)
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	return &handle{library: lib, fields: map[string]string{}}, nil
}

func (h *handle) close() {
	_ = h.Close() // it was only read
	runtime.UnlockOSThread()
}

// step moves to the next record, and reports whether there is one.
func (h *handle) step() (bool, error) {
	clear(h.fields)
	h.err = nil
	n, err := h.Next()
	return n > 0, err
}

// field gives a field of the current record, or "" if it has none.
func (h *handle) field(name string) string {
	value, known := h.fields[name]
	if !known && !strings.HasPrefix(name, "__") { // libsystemd refuses address fields here
		if data, err := h.GetData(name); err == nil {
			value = data[len(name)+1:]
		} else if !errors.Is(err, syscall.ENOENT) {
			h.err = cmp.Or(h.err, err)
		}
		h.fields[name] = value
	}
	return value
}

func (h *handle) cursor() (Cursor, error) {
	text, err := h.GetCursor()
	if err != nil {
		return Cursor{}, err
	}
	return ParseCursor(text)
}

// previous moves back a record, and gives its cursor, or zero if there is none.
func (h *handle) previous() (Cursor, error) {
	if n, err := h.Previous(); n == 0 {
		return Cursor{}, err
	}
	return h.cursor()
}

// narrow leaves only the records that satisfy one of the terms.
func (h *handle) narrow(terms ...term) error {
	h.FlushMatches()
	var err error
	for _, t := range terms {
		for _, m := range t {
			err = cmp.Or(err, h.AddMatch(m.field+"="+m.value))
		}
		err = cmp.Or(err, h.AddDisjunction())
	}
	return err
}
