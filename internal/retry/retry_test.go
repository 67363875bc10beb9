package retry

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble's clock is a fake one, so these waits take no time.
func TestWaitsGrowToTheirBoundAndStartAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(time.Second, time.Minute)
		next := func(least time.Duration) time.Duration {
			start := time.Now()
			b.WaitAtLeast(t.Context(), least)
			return time.Since(start)
		}
		for range 2 {
			if b.Retried() || next(0) > 2*time.Second || !b.Retried() {
				t.Fatal("the series does not start short")
			}
			for i := range 100 {
				if wait := next(0); wait > time.Minute || i > 20 && wait < 15*time.Second {
					t.Fatalf("wait %d took %s", i, wait)
				}
			}
			b.Reset()
		}
		if wait := next(time.Hour); wait != time.Hour {
			t.Errorf("waited %s, but the server asked for an hour", wait)
		}
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if New(time.Hour, 2*time.Hour).Wait(ctx) {
		t.Error("the wait outlasted its context")
	}
}
