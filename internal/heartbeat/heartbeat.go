// Package heartbeat lets a long call say that it is making progress, so that
// its caller can tell a slow sink from a blocked one.
package heartbeat

import "context"

type key struct{}

// Listen returns a context in which [Beat] calls onBeat, from any goroutine.
func Listen(ctx context.Context, onBeat func()) context.Context {
	return context.WithValue(ctx, key{}, onBeat)
}

// Beat tells the listener, if there is one, that a piece of work is done.
func Beat(ctx context.Context) {
	if onBeat, ok := ctx.Value(key{}).(func()); ok {
		onBeat()
	}
}
