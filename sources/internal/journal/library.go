//go:build linux && cgo

package journal

import (
	"fmt"

	"github.com/coreos/go-systemd/v22/sdjournal"
)

func openLibrary(dir string) (library, error) {
	open := sdjournal.NewJournal
	if dir != "" {
		open = func() (*sdjournal.Journal, error) { return sdjournal.NewJournalFromDir(dir) }
	}
	j, err := open()
	if err != nil {
		return nil, fmt.Errorf("libsystemd: %w", err)
	}
	_ = j.SetDataThreshold(0) // or some releases silently cut a message at 64 KiB; it fails only for a bad handle
	return j, nil
}
