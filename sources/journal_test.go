package sources

import (
	"io/fs"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/internal/retry"
)

func TestEachOutageOfTheJournalIsWarnedOfOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempt int
		var warnedAt []int
		j := LiveJournal{warn: func(error) { warnedAt = append(warnedAt, attempt) }}
		backoff := retry.New(time.Second, journalMaxPause)
		for _, err := range []error{nil, fs.ErrNotExist, fs.ErrNotExist, fs.ErrPermission, nil, fs.ErrNotExist} {
			j.backOff(t.Context(), backoff, err)
			attempt++
		}
		if want := []int{1, 5}; !slices.Equal(warnedAt, want) {
			t.Errorf("warned at attempts %v, want %v", warnedAt, want)
		}
	})
}
