// Package retry spaces out the attempts at something that keeps failing.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Backoff is a series of waits that grow, with jitter. It is for one goroutine.
type Backoff struct {
	waits   *backoff.ExponentialBackOff
	retried bool
}

// New returns a series that starts at about first. None of its waits exceeds longest.
func New(first, longest time.Duration) *Backoff {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = first
	waits.MaxInterval = time.Duration(float64(longest) / (1 + waits.RandomizationFactor))
	return &Backoff{waits: waits}
}

// ForServer returns the series for a server that is away: from half a second to half a minute.
func ForServer() *Backoff { return New(500*time.Millisecond, 30*time.Second) }

// Wait sleeps until the next attempt is due. It returns false if ctx is done.
func (b *Backoff) Wait(ctx context.Context) bool { return b.WaitAtLeast(ctx, 0) }

// WaitAtLeast is [Backoff.Wait] for a server that has said how long to stay away.
func (b *Backoff) WaitAtLeast(ctx context.Context, least time.Duration) bool {
	b.retried = true
	return Sleep(ctx, max(least, b.waits.NextBackOff()))
}

// Retried reports whether the series has begun, so that a caller can warn of the first failure only.
func (b *Backoff) Retried() bool { return b.retried }

// Reset starts the series again, after a success.
func (b *Backoff) Reset() {
	b.waits.Reset()
	b.retried = false
}

// Sleep waits for this long. It returns false if ctx is done.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}
