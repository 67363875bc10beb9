package watch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/retry"
	"sidenote/patterns"
)

// causeSpan is how long before its end a node's last words, or those of systemd, may have been read.
const causeSpan = time.Minute

// An outage is what has been told about the node's being away. The zero value is none.
type outage struct {
	State node.State `json:"state,omitempty"`
	Since time.Time  `json:"since,omitzero"`
}

// lastWords are what the logs have lately said about an end of the node.
type lastWords struct {
	cause     *annotator.Event
	causeAt   time.Time
	stoppedAt time.Time
}

// Write implements [annotator.Sink]. The watcher only listens for the cause of an end.
func (w *Watcher) Write(_ context.Context, events []annotator.Event) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	now, words := time.Now(), &w.lastWords
	for i := range events {
		e := &events[i]
		switch {
		case e.Source.Kind == annotator.FromSidenote, now.Sub(cmp.Or(e.Time, now)) > causeSpan:
		case e.Milestone == annotator.Stop:
			words.stoppedAt = now
		// A node that runs has either outlived this, or has been restarted since the last pulse.
		case e.Evidence.Is(annotator.Absent) && (e.Milestone != annotator.Crash || w.status.State == ""):
		case incident.IsFatal(e.Milestone), incident.IsOutage(e) && now.Sub(words.causeAt) > causeSpan:
			words.cause, words.causeAt = new(incident.Shorten(e)), now
		}
	}
	return nil
}

// Flush implements [annotator.Sink].
func (*Watcher) Flush(context.Context) error { return nil }

// watchProcess tells when the node ends, hangs or is back.
func (w *Watcher) watchProcess(ctx context.Context, in *annotator.Intake) {
	taker := &pulseTaker{dir: w.dir, given: w.options.Probe}
	began := time.Now()
	var previous pulse
	confirmedAt := began
	for ok := true; ok; ok = retry.Sleep(ctx, pulseInterval) {
		if !w.isActive() {
			confirmedAt = time.Now()
			continue
		}
		now := taker.take(ctx)
		// At boot, sidenote may be up before the node.
		waitsForBoot := now.state != node.Running && w.Status().State == "" && time.Since(began) < startTime
		// One bad pulse may be a hiccup. Waiting for a second also lets the logs say why.
		confirmed := now.state == node.Running || now.state == previous.state && now.state != starting
		previous = now
		if confirmed {
			confirmedAt = time.Now()
		} else if time.Since(confirmedAt) > startTime+pulseInterval { // one run after another ends before it answers
			now, confirmed = pulse{state: node.Stopped}, true
		}
		if confirmed && !waitsForBoot && ctx.Err() == nil {
			w.tell(in, w.notePulse(now))
		}
	}
}

// notePulse gives the events that follow from the node's state.
func (w *Watcher) notePulse(p pulse) (events []annotator.Event) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	m, now := &w.memory, time.Now()
	wasUp, isFirstLook := !m.Started.IsZero() && m.Outage.State == "", w.status.State == ""
	restarted := wasUp && p.state == node.Running && !p.started.IsZero() && !p.started.Equal(m.Started)
	if p.state != w.status.State || restarted {
		w.status.State, w.nodeChanged, w.unsaved = p.state, true, true
	}
	switch {
	case restarted && !isFirstLook: // between two pulses
		events = append(events, w.downEvent(pulse{}), backEvent(0))
	case p.state == node.Running && m.Outage.State != "":
		events = append(events, backEvent(now.Sub(m.Outage.Since)))
	case p.state == m.Outage.State:
	case p.state == node.Stopped && (!p.orderly || !m.Started.IsZero()): // not one that was never seen to run
		events = append(events, w.downEvent(p))
	case p.state == node.NotResponding:
		events = append(events, notRespondingEvent(p))
	}
	switch {
	case p.state == node.Running:
		m.Started, m.Outage = cmp.Or(p.started, m.Started, now.UTC()), outage{}
	case events != nil:
		m.Outage = outage{p.state, cmp.Or(m.Outage.Since, now.Add(-pulseInterval).UTC())}
	}
	if events != nil {
		w.lastWords = lastWords{}
	}
	return events
}

func (w *Watcher) downEvent(p pulse) annotator.Event {
	words := &w.lastWords
	var e annotator.Event
	switch {
	case time.Since(words.causeAt) < causeSpan && words.causeAt.After(words.stoppedAt):
		cause := incident.TitleOf(words.cause)
		e = incident.OwnEvent(incident.NodeDown, patterns.Critical, "The node is down: "+cause,
			"The node's process has ended. The cause: "+cause+".", cmp.Or(words.cause.Fix, startAgain))
	case p.orderly || time.Since(words.stoppedAt) < causeSpan:
		e = incident.OwnEvent(incident.NodeDown, patterns.Info, "The node was stopped",
			"The node has stopped in good order.", "Nothing needs doing if that was meant. Otherwise start it again.")
	default:
		e = incident.OwnEvent(incident.NodeDown, patterns.Critical, "The node is down",
			"The node's process has ended, and no log says why. An ordinary stop by SIGTERM, as from "+
				"`systemctl stop`, looks like this. So does a kill, or a crash whose stderr is not followed.",
			"If you stopped it, nothing is wrong; with `--unit`, systemd tells sidenote so. If not: "+startAgain)
	}
	e.Evidence = &annotator.Evidence{State: annotator.Present, Detail: e.Message}
	return e
}

const startAgain = "Run `sidenote report` for the cause and `sidenote check` to see that a start is safe, " +
	"then start the node."

func notRespondingEvent(p pulse) annotator.Event {
	e := incident.OwnEvent(incident.NodeNotResponding, patterns.Critical, "The node does not answer", p.detail,
		"Look at its process (`ps -o pid,stat,pcpu,rss -C spacetimedb-standalone`). If it is stopped (`T`), "+
			"`kill -CONT` it. If it is gone or stays stuck, run `sidenote check` and restart the node.")
	e.Evidence = &annotator.Evidence{State: annotator.Present, Detail: e.Message}
	return e
}

func backEvent(away time.Duration) annotator.Event {
	message := fmt.Sprintf("The node is back after about %s.", max(away, time.Second).Round(time.Second))
	return incident.OwnEvent(incident.NodeBack, patterns.Info, "The node is back", message, "Nothing needs doing.")
}
