package webhook

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

const (
	// maxQueue bounds the messages that wait. With the services' pace it bounds the topics too.
	maxQueue = 100
	// maxInterval is where the time between a storm's counts stops doubling.
	maxInterval = time.Hour
)

// A subject is what makes events repeats of each other. With the severity in
// it, an error that turns into a crash is news again.
type subject struct {
	name     string
	severity patterns.Severity
}

// A topic is a subject that has come up lately. It is queued, being sent, or
// resting until its timer fires. The sink's mutex guards it.
type topic struct {
	subject
	example  annotator.Event
	untold   int
	told     bool
	interval time.Duration
	timer    *time.Timer // while it rests
}

func (s *Sink) note(e *annotator.Event) {
	key := subject{cmp.Or(e.Slug, e.Fingerprint), e.Severity}
	t := s.topics[key]
	if t == nil {
		t = &topic{subject: key, untold: 1, interval: s.options.Interval}
		if s.topics[key] = t; s.enqueue(t) {
			t.example = abridge(e)
		}
	} else if t.untold++; t.untold == 1 {
		t.example = abridge(e)
	}
}

// enqueue puts t behind all that are as severe, and reports whether there was room.
func (s *Sink) enqueue(t *topic) bool {
	place := len(s.queue)
	for place > 0 && s.queue[place-1].severity < t.severity {
		place--
	}
	if s.queue = slices.Insert(s.queue, place, t); len(s.queue) > maxQueue {
		last := s.queue[maxQueue]
		s.queue = s.queue[:maxQueue]
		delete(s.topics, last.subject)
		s.drop(last.untold, errQueueFull)
	}
	signal(s.wake)
	return place < maxQueue
}

func (s *Sink) drop(events int, reason error) {
	s.dropped += events
	s.options.OnDrop(events, reason)
}

// awaitQueue reports whether there is a message to take. There is none only when the sink is closing.
func (s *Sink) awaitQueue() bool {
	for ; ; <-s.wake {
		s.mutex.Lock()
		waiting, closing := len(s.queue) > 0, s.closing
		s.mutex.Unlock()
		if waiting || closing {
			return waiting
		}
	}
}

// take gives the next message. A topic's first stands for one event, and each later one for all since.
func (s *Sink) take() (*topic, notification) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.queue[0]
	s.queue = slices.Delete(s.queue, 0, 1)
	n := notification{event: t.example, count: 1, repeat: t.told, dropped: s.dropped}
	if t.told {
		n.count = t.untold
	}
	t.untold -= n.count
	return t, n
}

// settle records what became of a message, and lets its topic rest.
func (s *Sink) settle(t *topic, n notification, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err == nil {
		t.told, s.dropped = true, s.dropped-n.dropped
	} else if s.closing {
		s.drop(n.count+t.untold, err)
		t.untold = 0
	} else {
		s.drop(n.count, err)
	}
	if s.closing {
		s.release(t)
		return
	}
	t.timer = time.AfterFunc(t.interval, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if t.timer != nil { // unless Close came first
			s.release(t)
		}
	})
	if err == nil {
		t.interval = max(t.interval, min(2*t.interval, maxInterval))
	}
}

// release ends a topic's rest: it queues the count, or forgets a topic that has been quiet.
func (s *Sink) release(t *topic) {
	if t.timer = nil; t.untold > 0 {
		s.enqueue(t)
	} else {
		delete(s.topics, t.subject)
	}
}

func (s *Sink) releaseAll() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closing = true
	byName := func(a, b *topic) int { return cmp.Compare(a.name, b.name) }
	for _, t := range slices.SortedFunc(maps.Values(s.topics), byName) {
		if t.timer != nil {
			t.timer.Stop()
			s.release(t)
		}
	}
	signal(s.wake)
}
