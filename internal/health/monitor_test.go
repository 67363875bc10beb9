package health

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/annotator"
	"sidenote/internal/heartbeat"
)

const over = "over"

// watch runs a test beside a monitor, on a fake clock. expect checks the alerts since its last call.
func watch(t *testing.T, test func(m *Monitor, expect func(healthy bool, told ...string))) {
	synctest.Test(t, func(t *testing.T) {
		var mutex sync.Mutex
		var told []string
		there := map[string]bool{}
		m := New(func(e annotator.Event, isThere bool) {
			mutex.Lock()
			defer mutex.Unlock()
			if isThere && !there[e.Slug] {
				told = append(told, e.Slug+": "+e.Message)
			} else if !isThere && there[e.Slug] {
				told = append(told, over)
			}
			there[e.Slug] = isThere
		}, t.Logf)
		go m.Run(t.Context(), []string{t.TempDir(), "absent"})
		test(m, func(healthy bool, want ...string) {
			t.Helper()
			synctest.Wait()
			health := m.Health()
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
	watch(t, func(m *Monitor, expect func(bool, ...string)) {
		full := &fs.PathError{Op: "write", Path: "out", Err: syscall.ENOSPC}
		output, state := m.Track(&Output{Name: "output"}), m.Track(&Output{Name: "state"})
		for range 2 {
			output.Failed(full)
			expect(false, "sidenote-disk-full: the disk is full, and sidenote's output fails: "+full.Error())
			state.Failed(full)
			time.Sleep(time.Hour)
			output.Failed(nil)
			expect(false)
			state.Failed(nil)
			expect(true, over)
		}
	})
}

func TestOnlyALastingFailureIsTold(t *testing.T) {
	watch(t, func(m *Monitor, expect func(bool, ...string)) {
		otlp := m.Track(&Output{Name: "otlp"})
		m.Track(&Output{Name: "webhook", BestEffort: true}).Failed(errors.New("gone"))
		for range 29 {
			otlp.Failed(errors.New("refused"))
			time.Sleep(time.Second)
		}
		expect(true)
		time.Sleep(time.Minute)
		expect(false, "sidenote-output-stalled: sidenote's otlp has been failing for 30s: refused")
		otlp.Failed(nil)
		expect(true, over)
	})
}

type slowSink struct{ annotator.Sink }

func (slowSink) Write(context.Context, []annotator.Event) error {
	time.Sleep(time.Minute)
	return nil
}

func TestASinkThatBlocksWithoutFailingIsTold(t *testing.T) {
	watch(t, func(m *Monitor, expect func(bool, ...string)) {
		_ = m.Watch(slowSink{}).Write(context.Background(), nil)
		time.Sleep(checkInterval)
		expect(true, "sidenote-output-stalled: sidenote's output has taken no events for 30s", over)
	})
}

func TestAPipeMayDropOnlyWhileTheSinkHasBeenBlockedFor30s(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(func(annotator.Event, bool) {}, t.Logf)
		go func() { _ = m.Watch(slowSink{}).Write(t.Context(), nil) }()
		var got []bool
		for _, wait := range []time.Duration{29, 2, 30} {
			time.Sleep(wait * time.Second)
			got = append(got, m.MayDrop("stdin"))
		}
		if !slices.Equal(got, []bool{false, true, false}) {
			t.Errorf("got %v", got)
		}
	})
}

type sinkWithHeartbeat struct{ annotator.Sink }

func (sinkWithHeartbeat) Write(ctx context.Context, _ []annotator.Event) error {
	for range 100 {
		time.Sleep(20 * time.Second)
		heartbeat.Beat(ctx)
	}
	return nil
}

func TestASlowSinkIsNotBlocked(t *testing.T) {
	watch(t, func(m *Monitor, expect func(bool, ...string)) {
		_ = m.Watch(sinkWithHeartbeat{}).Write(t.Context(), nil)
		expect(true)
	})
}

func TestWarningsAreRareAndDropsAreSummedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		m := New(func(annotator.Event, bool) {}, func(format string, args ...any) {
			got = append(got, fmt.Sprintf(format, args...))
		})
		hook := m.Track(&Output{Title: "the hook", BestEffort: true})
		for range 6 {
			hook.Failed(errors.New("refused"))
			time.Sleep(time.Minute)
		}
		hook.Failed(nil)
		hook.Dropped(1, errors.New("late"))
		hook.Dropped(1200, errors.New("late"))
		const failed = "warning: the hook failed, and reading goes on: refused"
		want := []string{
			failed, failed, "the hook answers again", "warning: the hook: dropped 1 event: late",
			"the hook: dropped 1,201 events in all",
		}
		if lost := m.SumUpDrops(); lost || !slices.Equal(got, want) {
			t.Errorf("lost %t, warned %q", lost, got)
		}
	})
}

func TestFailuresAndDropsAreCounted(t *testing.T) {
	m := New(func(annotator.Event, bool) {}, t.Logf)
	otlp, hook := m.Track(&Output{Name: "otlp"}), m.Track(&Output{Name: "webhook", BestEffort: true})
	down := errors.New("down")
	otlp.Failed(down)
	otlp.Failed(down)
	otlp.Failed(nil)
	hook.Failed(down)
	hook.Dropped(4, down)
	for name, want := range map[string]string{"otlp": "2 0 false", "webhook": "1 4 true", "state": "0 0 false"} {
		if got := fmt.Sprint(m.Counts(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
