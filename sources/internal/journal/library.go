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
	return j, nil
}
