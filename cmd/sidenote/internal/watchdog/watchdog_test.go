package watchdog

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/annotator"
)

// watch runs a test beside a watchdog. expect checks what it has told since the last call.
func watch(t *testing.T, test func(w *Watchdog, expect func(healthy bool, told ...string))) {
	synctest.Test(t, func(t *testing.T) {
		var mutex sync.Mutex
		var told []string
		w := New(func(e annotator.Event) {
			mutex.Lock()
			defer mutex.Unlock()
			told = append(told, e.Slug+": "+e.Message)
		})
		go w.Run(t.Context(), []string{t.TempDir(), "absent"})
		test(w, func(healthy bool, want ...string) {
			t.Helper()
			synctest.Wait()
			health := w.Health()
			mutex.Lock()
			defer mutex.Unlock()
			if !slices.Equal(told, want) || healthy != (health == nil) {
				t.Errorf("told %q, want %q; health: %v", told, want, health)
			}
			told = nil
		})
	})
}

func TestAFullDiskIsToldAtOnceAndOnce(t *testing.T) {
	watch(t, func(w *Watchdog, expect func(bool, ...string)) {
		full := &fs.PathError{Op: "write", Path: "out", Err: syscall.ENOSPC}
		for range 2 {
			w.Failed("output", full)
			expect(false, "sidenote-disk-full: the disk is full, and sidenote's output fails: "+full.Error())
			w.Failed("state", full)
			time.Sleep(time.Hour)
			w.Failed("output", nil)
			expect(false)
			w.Failed("state", nil)
			expect(true)
		}
	})
}

func TestOnlyALastingFailureIsTold(t *testing.T) {
	watch(t, func(w *Watchdog, expect func(bool, ...string)) {
		for range 29 {
			w.Failed("otlp", errors.New("refused"))
			time.Sleep(time.Second)
		}
		expect(true)
		time.Sleep(time.Minute)
		expect(false, "sidenote-output-stalled: sidenote's otlp has been failing for 30s: refused")
		w.Failed("otlp", nil)
		expect(true)
	})
}

type slowSink struct{ annotator.Sink }

func (slowSink) Write(context.Context, []annotator.Event) error {
	time.Sleep(time.Minute)
	return nil
}

func TestASinkThatBlocksWithoutFailingIsTold(t *testing.T) {
	watch(t, func(w *Watchdog, expect func(bool, ...string)) {
		_ = w.Watch(slowSink{}).Write(context.Background(), nil)
		expect(true, "sidenote-output-stalled: sidenote's output has taken no events for 30s")
	})
}
