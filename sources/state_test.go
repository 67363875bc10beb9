package sources

import (
	"strings"
	"testing"
	"time"
)

func TestALargeStateIsSavedLessOften(t *testing.T) {
	state, err := OpenState(t.TempDir(), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = state.Close() }()
	for size, want := range map[int]time.Duration{100: time.Second, 3e6: 4 * time.Second} {
		err := state.store("any", strings.Repeat("x", size))
		if got := state.savePause().Round(10 * time.Millisecond); err != nil || got != want {
			t.Errorf("%d bytes: the pause is %v, want %v (%v)", size, got, want, err)
		}
	}
}
