// Package progress shows on stderr how much of the input has been read.
package progress

import (
	"context"
	"os"
	"sync"
	"time"

	"sidenote/annotator"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const interval = 200 * time.Millisecond

// A Bar appears on a terminal once reading has taken a while.
// Failures to draw it are ignored: they must not end a run.
type Bar struct {
	position func() (read, total int64)
	isOfTime bool
	mutex    sync.Mutex
	bar      *progressbar.ProgressBar
	stopped  bool
}

// Start draws a bar that follows position, until [Bar.Stop].
func Start(position func() (read, total int64)) *Bar { return (&Bar{position: position}).start() }

// Wait draws a bar that fills in a span of time.
func Wait(span time.Duration) *Bar {
	began := time.Now()
	return (&Bar{position: func() (int64, int64) { return int64(time.Since(began)), int64(span) }, isOfTime: true}).start()
}

func (b *Bar) start() *Bar {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return b
	}
	if _, total := b.position(); total != 0 {
		time.AfterFunc(interval, b.draw)
	}
	return b
}

func (b *Bar) draw() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.stopped {
		return
	}
	read, total := b.position()
	if b.bar == nil {
		b.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionShowBytes(!b.isOfTime), progressbar.OptionSetWidth(30))
	}
	_ = b.bar.Set64(min(read, total-1)) // a finished bar could not be cleared
	time.AfterFunc(interval, b.draw)
}

// withoutBar runs write while the bar is off the screen.
func (b *Bar) withoutBar(write func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.bar != nil {
		_ = b.bar.Clear()
	}
	write()
}

// Stop takes the bar off the screen for good.
func (b *Bar) Stop() { b.withoutBar(func() { b.stopped = true }) }

// HiddenFor wraps a sink that writes to the same terminal, so that it does not write across the bar.
func (b *Bar) HiddenFor(sink annotator.Sink) annotator.Sink { return hidingSink{sink, b} }

type hidingSink struct {
	annotator.Sink
	bar *Bar
}

func (h hidingSink) Write(ctx context.Context, events []annotator.Event) (err error) {
	h.bar.withoutBar(func() { err = h.Sink.Write(ctx, events) })
	return err
}
