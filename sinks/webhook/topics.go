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

// Events with the same topicKey are repeats of each other. It includes the
// severity, so that an error that turns into a crash gets a message of its own.
type topicKey struct {
	name     string
	severity patterns.Severity
}

// A topic is an error that has come up lately. It is queued, being sent, or
// muted until its timer fires. The sink's mutex guards it.
type topic struct {
	topicKey
	example   annotator.Event
	unsent    int
	announced bool
	interval  time.Duration
	timer     *time.Timer // while it is muted
}

func (s *Sink) note(e *annotator.Event) {
	key := topicKey{cmp.Or(e.Slug, e.Fingerprint), e.Severity}
	t := s.topics[key]
	if t == nil {
		t = &topic{topicKey: key, unsent: 1, interval: s.options.Interval}
		s.topics[key] = t
		if s.enqueue(t) {
			t.example = abridge(e)
		}
		return
	}
	t.unsent++
	if t.unsent == 1 {
		t.example = abridge(e)
	}
}

// enqueue puts t behind all that are as severe, and reports whether there was room.
func (s *Sink) enqueue(t *topic) bool {
	place := len(s.queue)
	for place > 0 && s.queue[place-1].severity < t.severity {
		place--
	}
	s.queue = slices.Insert(s.queue, place, t)
	if len(s.queue) > maxQueue {
		last := s.queue[maxQueue]
		s.queue = s.queue[:maxQueue]
		delete(s.topics, last.topicKey)
		s.drop(last.unsent, errQueueFull)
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
	n := notification{event: t.example, count: 1, repeat: t.announced, dropped: s.dropped}
	if t.announced {
		n.count = t.unsent
	}
	t.unsent -= n.count
	return t, n
}

// finish records what became of a message, and mutes its topic for an interval.
func (s *Sink) finish(t *topic, n notification, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err == nil {
		t.announced, s.dropped = true, s.dropped-n.dropped
	} else if s.closing {
		s.drop(n.count+t.unsent, err)
		t.unsent = 0
	} else {
		s.drop(n.count, err)
	}
	if s.closing {
		s.unmute(t)
		return
	}
	t.timer = time.AfterFunc(t.interval, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if t.timer != nil { // unless Close came first
			s.unmute(t)
		}
	})
	if err == nil {
		t.interval = max(t.interval, min(2*t.interval, maxInterval))
	}
}

// unmute queues a topic's count of repeats, or forgets the topic if it had none.
func (s *Sink) unmute(t *topic) {
	t.timer = nil
	if t.unsent > 0 {
		s.enqueue(t)
	} else {
		delete(s.topics, t.topicKey)
	}
}

func (s *Sink) unmuteAll() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closing = true
	byName := func(a, b *topic) int { return cmp.Compare(a.name, b.name) }
	for _, t := range slices.SortedFunc(maps.Values(s.topics), byName) {
		if t.timer != nil {
			t.timer.Stop()
			s.unmute(t)
		}
	}
	signal(s.wake)
}
