package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A progress is a bar on the terminal, which appears once reading has taken a while.
// Failures to draw it are ignored: they must not end a run.
type progress struct {
	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	done  chan struct{}
}

func startProgress(position func() (read, total int64)) *progress {
	p := &progress{done: make(chan struct{})}
	if _, total := position(); total == 0 || !isTerminal(os.Stderr) {
		return p
	}
	go func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-p.done:
				return
			case <-ticker.C:
				p.draw(position())
			}
		}
	}()
	return p
}

func (p *progress) draw(read, total int64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	select {
	case <-p.done:
		return
	default:
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionShowBytes(true), progressbar.OptionSetWidth(30))
	}
	_ = p.bar.Set64(min(read, total-1)) // a finished bar could not be cleared
}

// withoutBar runs write while the bar is off the screen.
func (p *progress) withoutBar(write func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	write()
}

func (p *progress) stop() { p.withoutBar(func() { close(p.done) }) }

// clearing gives a writer to out that does not write across the bar.
func (p *progress) clearing(out *os.File) io.Writer {
	return writerFunc(func(text []byte) (n int, err error) {
		if !isTerminal(out) {
			return out.Write(text)
		}
		p.withoutBar(func() { n, err = out.Write(text) })
		return n, err
	})
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }
