package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"sidenote/internal/paths"
)

const pingTimeout = 4 * time.Second

// A Status is what a node's process, its ping and its disk show at one moment.
type Status struct {
	Presence
	PID int `json:"pid,omitempty"`
	// URL is where the probe asked.
	URL string `json:"url,omitempty"`
	// Started is when the running node wrote its pid file, which tells one run from another.
	Started time.Time `json:"started,omitzero"`

	// PIDFileWritten is Started for a stopped node too. Only a stop in good order and a failed start remove that file.
	PIDFileWritten time.Time `json:"-"`
	// Probe is the one that was used, if any, and Answered is set if the node answered it.
	Probe    *Probe `json:"-"`
	Answered bool   `json:"-"`
	// PingError says why the node has not answered. It is also set where nothing follows, as when no address is known.
	PingError   error       `json:"-"`
	Space       Space       `json:"-"`
	Descriptors Descriptors `json:"-"`

	// pidFileMade is when that file came to be, or zero. It is earlier if the run before left the file behind.
	pidFileMade time.Time
	stops       stops
}

// EndedAbruptly reports whether the run that began at a time, or a later one, is known to have ended without a stop.
func (s *Status) EndedAbruptly(started time.Time) bool {
	wasLeft, laterRuns := !s.PIDFileWritten.IsZero(), s.stops.startsSince
	if s.State != Stopped {
		laterRuns--
		wasLeft = !s.pidFileMade.IsZero() && (!s.pidFileMade.After(started) || s.Started.Sub(s.pidFileMade) > time.Second)
	}
	return wasLeft || s.stops.last.After(started) && laterRuns > 0
}

// EndedInOrder reports whether that run is known to have stopped in good order. A failed start removes the pid
// file too, so the node's log must tell of the stop, unless it takes no such lines.
// A stop from before the run last answered is forged.
func (s *Status) EndedInOrder(started, answered time.Time) bool {
	isKnown := s.State == Stopped || !s.pidFileMade.IsZero()
	if s.stops.loggedUntil.After(started) || s.stops.last.After(started) {
		isKnown = s.stops.last.After(started) && s.stops.last.Add(time.Second).After(answered)
	}
	return isKnown && !s.EndedAbruptly(started)
}

// A Monitor takes a node's status, time after time. It is for one goroutine.
type Monitor struct {
	Dir Dir
	// Probe asks at another address than the one on which the node's process listens.
	Probe   *Probe
	NoProbe bool

	// last is the latest status in which the process was visible.
	last Status
	// stops are read anew whenever stopsOf changes: the time of the pid file or, without one, of the log.
	stops   stops
	stopsOf time.Time
}

// Status looks for the node's process, and pings it.
func (m *Monitor) Status(ctx context.Context) Status {
	var s Status
	s.Space, _ = MeasureDisk(string(m.Dir)) // the zero value says that it failed
	var changed time.Time
	if info, err := os.Stat(m.Dir.PIDFile()); err == nil {
		s.PIDFileWritten, changed = info.ModTime().UTC(), info.ModTime()
		if born := paths.Born(m.Dir.PIDFile()); born != 0 && born <= s.PIDFileWritten.UnixNano() { // or it is a copy
			s.pidFileMade = time.Unix(0, born)
		}
	} else if info, err := os.Stat(m.Dir.Log()); err == nil {
		changed = info.ModTime()
	}
	if !changed.Equal(m.stopsOf) {
		m.stops, m.stopsOf = m.Dir.readStops(), changed
	}
	s.stops = m.stops
	// To find the process costs more than all the rest, so the last one serves while it answers.
	isSameRun := m.last.Process != nil && s.PIDFileWritten.Equal(m.last.PIDFileWritten)
	if isSameRun && m.last.Probe != nil {
		if alive, suspended := m.last.Process.poll(); alive && !suspended {
			s.Presence, s.Probe = m.last.Presence, m.last.Probe
			s.State = Running // unless it does not answer
			s.ping(ctx)
		}
	}
	if !s.Answered {
		m.find(ctx, &s, isSameRun)
	}
	if s.State != Stopped {
		s.Started = s.PIDFileWritten
	}
	if s.Process != nil {
		s.PID, s.Descriptors = s.Process.PID, s.Process.countDescriptors()
		m.last = s
	}
	return s
}

func (m *Monitor) find(ctx context.Context, s *Status, wasVisible bool) {
	s.Presence = m.Dir.Presence()
	if s.State == Unknown && wasVisible {
		// In a container, a process that is not found may run outside. This one ran inside.
		s.State, s.Evidence = Stopped, processGone
	}
	if s.Process != nil && s.Process.Suspended {
		s.State = NotResponding
		return
	}
	if s.Probe == nil { // or it has just been asked
		if s.Probe, s.PingError = m.probeFor(s.Presence); s.Probe == nil {
			return
		}
		s.ping(ctx)
	}
	code, answered := errors.AsType[statusError](s.PingError)
	switch {
	case s.Answered && s.State != Running:
		s.State, s.Evidence = Running, "it answers at "+s.URL
	case s.Answered:
	case answered && code < 500: // as from a proxy, which says nothing about the node behind it
		s.PingError = fmt.Errorf("%s gives %w, which no node does", s.URL, code)
	case s.State == Stopped, s.PIDFileWritten.IsZero(): // a node removes that file as it shuts down
		s.State, s.PingError = Stopped, nil
	default:
		s.State = NotResponding
	}
}

// probeFor gives nil if the node cannot be asked, with the reason unless the node is stopped.
func (m *Monitor) probeFor(p Presence) (*Probe, error) {
	switch {
	case m.Probe == nil && p.State == Stopped:
		return nil, nil
	case m.NoProbe:
		return nil, errors.New("the probe is off")
	case m.Probe != nil:
		return m.Probe, nil
	case p.Process == nil:
		return nil, errors.New("give --node-url")
	}
	address, err := p.Process.URL()
	if err != nil {
		return nil, fmt.Errorf("%w. Give --node-url", err)
	}
	return NewProbe(address)
}

func (s *Status) ping(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	s.PingError = s.Probe.get(ctx, "ping", func(io.Reader) error { return nil })
	s.URL, s.Answered = s.Probe.String(), s.PingError == nil
	if errors.Is(s.PingError, context.DeadlineExceeded) {
		s.PingError = fmt.Errorf("no answer in %s", pingTimeout)
	}
}
