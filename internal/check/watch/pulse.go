package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"sidenote/internal/node"
)

const (
	pingTimeout = 3 * time.Second
	// startTime is how long a new process may take to listen. One that cannot be
	// asked counts as running after bindTime, since a failed start is over by then.
	startTime = 10 * time.Second
	bindTime  = 3 * time.Second
)

// starting is the state of a process that is too new to judge.
const starting node.State = "starting"

// A pulse is what one look at the node's process and one ping have shown.
type pulse struct {
	state node.State
	// started tells one run from another. It is zero if the node is stopped, or if that is not known.
	started time.Time
	// orderly is set for a stopped node that removed its pid file.
	orderly bool
	detail  string
}

// A pulseTaker looks at the node cheaply, by remembering its process. It is for one goroutine.
type pulseTaker struct {
	dir     node.Dir
	given   *node.Probe // or nil
	process *node.Process
	probe   *node.Probe // at the process's own address
	// ended is the start of the last run whose process was seen to end.
	ended time.Time
}

func (t *pulseTaker) take(ctx context.Context) pulse {
	started := StartOf(t.dir)
	presence, suspended := t.findProcess(started)
	orderly := started.IsZero() && t.lacksPIDFile()
	stopped := pulse{state: node.Stopped, orderly: orderly, detail: presence.Evidence}
	switch {
	case presence.State == node.Stopped && t.given == nil:
		return stopped
	case suspended:
		return pulse{node.NotResponding, started, false,
			fmt.Sprintf("A signal such as SIGSTOP holds process %d.", t.process.PID)}
	}
	probe, age := cmp.Or(t.given, t.probe), time.Since(started)
	if probe == nil {
		if presence.State == node.Running && age < bindTime {
			presence.State = starting
		}
		return pulse{presence.State, started, false, presence.Evidence}
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := probe.Ping(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", pingTimeout)
	}
	switch {
	case err == nil:
		return pulse{node.Running, started, false, "it answers at " + probe.String()}
	case presence.State == node.Stopped, orderly: // a node removes its pid file as it shuts down
		return stopped
	case age < startTime:
		return pulse{state: starting, started: started}
	default:
		return pulse{node.NotResponding, started, false, fmt.Sprintf("A ping to %s failed: %v.", probe, err)}
	}
}

func (t *pulseTaker) lacksPIDFile() bool {
	_, err := os.Stat(t.dir.PIDFile())
	return errors.Is(err, fs.ErrNotExist)
}

// findProcess also learns the address on which the process listens.
func (t *pulseTaker) findProcess(started time.Time) (_ node.Presence, suspended bool) {
	if t.process != nil {
		alive, suspended := t.process.Poll()
		if alive {
			t.learnAddress()
			return node.Presence{State: node.Running, Evidence: fmt.Sprintf("process %d", t.process.PID)}, suspended
		}
		t.process, t.probe = nil, nil
	}
	presence := t.dir.Presence()
	switch {
	case presence.Process != nil:
		t.process, t.ended = presence.Process, started
		t.learnAddress()
		return presence, presence.Process.Suspended
	case presence.State == node.Unknown && !started.IsZero() && started.Equal(t.ended):
		// In a container, a process that is not found may be outside. This one was inside.
		presence.State = node.Stopped
	}
	return presence, false
}

func (t *pulseTaker) learnAddress() {
	if t.given != nil || t.probe != nil {
		return
	}
	if address, err := t.process.URL(); err == nil {
		t.probe, _ = node.NewProbe(address) // without one, the process alone tells
	}
}

// StartOf gives when the node last started, which is when it wrote its pid file. It is zero if there is none.
func StartOf(dir node.Dir) time.Time {
	info, err := os.Stat(dir.PIDFile())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}
