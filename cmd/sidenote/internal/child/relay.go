package child

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync/atomic"

	"golang.org/x/term"
)

// maxOutput is how much of the end of a command's output is kept, in bytes.
const maxOutput = 256 << 10

// A relay copies a command's output to where it was meant to go, at once and unchanged, and keeps its end.
type relay struct {
	// The command writes to input. That is a pseudo-terminal if the destination is a terminal, and else a pipe.
	input, output, destination *os.File
	// The mark is written after the command has ended, and so follows all of its output. Waiting for the end of the
	// stream would not work: a process that the command left behind, such as a build server, holds it open.
	mark   []byte
	marked atomic.Bool
	done   chan struct{}
	tail   []byte
}

// startRelay gives nil if the system has no pipe or terminal to give. The command then runs without notes.
func startRelay(destination *os.File) *relay {
	r := &relay{destination: destination, mark: []byte("\x00" + rand.Text()), done: make(chan struct{})}
	var err error
	if term.IsTerminal(int(destination.Fd())) {
		r.output, r.input, err = openTerminal(destination)
	} else {
		r.output, r.input, err = os.Pipe()
	}
	if err != nil {
		return nil
	}
	go r.copy()
	return r
}

func (r *relay) copy() {
	defer close(r.done)
	buffer, held := make([]byte, 32<<10), 0
	for {
		n, err := r.output.Read(buffer[held:])
		data := buffer[:held+n]
		before, after, ended := bytes.Cut(data, r.mark)
		held = 0
		at := bytes.LastIndexByte(data, 0)
		if !ended && r.marked.Load() && at >= 0 && bytes.HasPrefix(r.mark, data[at:]) {
			before, held = data[:at], len(data)-at // the mark may come in two reads
		}
		if !r.pass(before) || !r.pass(after) || err != nil {
			_ = r.output.Close() // the command's next write fails, as it would have without sidenote
			return
		}
		if ended {
			return
		}
		copy(buffer, data[len(before):])
	}
}

// pass reports whether the destination took the data.
func (r *relay) pass(data []byte) bool {
	if len(data) == 0 {
		return true
	}
	_, err := r.destination.Write(data)
	r.tail = append(r.tail, data...)
	if len(r.tail) > 2*maxOutput {
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-maxOutput:]...)
	}
	return err == nil
}

// finish waits until all that the command wrote has been passed on, and gives the end of it.
func (r *relay) finish() string {
	r.marked.Store(true)
	_, _ = r.input.Write(r.mark) // if that fails, copy has ended
	<-r.done
	_ = r.input.Close()
	r.handOver()
	return string(r.tail[max(0, len(r.tail)-maxOutput):])
}
