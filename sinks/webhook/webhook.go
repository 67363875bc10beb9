// Package webhook tells a chat channel, or any HTTP endpoint, of the worst events.
//
// Start with [New], give the [Sink] to a pipeline, and close it after the run. An error's
// first event is a message, and its repeats become a count. docs/fleets.md has the formats.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/statefile"
	"sidenote/patterns"
	"sidenote/sinks/internal/post"
)

// closeTimeout is how long Close waits for the next delivery.
const closeTimeout = 5 * time.Second

// maxQueue bounds the messages that wait.
const maxQueue = 100

// Options configure a [Sink]. All but Format and Version must be set.
type Options struct {
	// URL is a secret: no error of this package holds any part of it.
	URL string
	// Format is by default told from the URL.
	Format      Format
	MinSeverity patterns.Severity
	// Interval is the time from an error's message to the first count of its repeats.
	Interval time.Duration
	// Version is sidenote's own.
	Version string
	// OnFailure is given every failed attempt, and nil when one succeeds again.
	OnFailure func(error)
	// OnDrop is told of events that no message will cover.
	OnDrop func(events int, reason error)
}

// A Sink is a best-effort [annotator.Sink]: it never blocks and never fails,
// and needs no disk. It is safe for concurrent use.
type Sink struct {
	options Options
	service service
	post    func(context.Context, []byte) (*post.Reply, error)
	// oldDiscord is set if the URL leads to a version of Discord's API that gives waits in milliseconds.
	oldDiscord bool

	// Only the sender's goroutine uses these two.
	failing bool
	gone    error // why the webhook must not be used again

	stop                 context.CancelFunc
	wake, sent, finished chan struct{}

	mutex   sync.Mutex
	feed    *incident.Feed
	memory  *statefile.File // or nil
	dropped int             // since the last message
	closing bool
}

// New checks the options and starts the sender, which [Sink.Close] ends.
func New(options Options) (*Sink, error) {
	to, err := post.ParseURL(options.URL)
	if err != nil {
		return nil, err
	}
	options.Format = cmp.Or(options.Format, formatOf(to))
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"sidenote/" + options.Version}}
	if options.Format == Discord {
		pinDiscordURL(to)
		header.Set("User-Agent", "DiscordBot (sidenote, "+options.Version+")") // it may block any other form
	}
	return start(options, to, post.NewClient(to, header, 10*time.Second, nil).Post), nil
}

func start(options Options, to *url.URL, post func(context.Context, []byte) (*post.Reply, error)) *Sink {
	ctx, stop := context.WithCancel(context.Background())
	s := &Sink{
		options: options, service: options.Format.service(), post: post, stop: stop,
		oldDiscord: options.Format == Discord && oldDiscordPath.MatchString(to.Path),
		wake:       make(chan struct{}, 1), sent: make(chan struct{}, 1), finished: make(chan struct{}),
	}
	s.feed = incident.NewFeed(incident.FeedOptions{
		MinSeverity: options.MinSeverity, Interval: options.Interval,
		MaxQueue: maxQueue, OnDrop: func(events int) { s.drop(events, errQueueFull) },
	})
	go s.sendAll(ctx)
	return s
}

// Remember keeps what has been told in a file, and takes up what an earlier run
// left there. After a restart, a problem is then counted or closed, not told again.
// The sink works after an error too.
func (s *Sink) Remember(path string) error {
	var memory incident.Memory
	file := &statefile.File{Path: path}
	err := file.Load(&memory)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.memory = file
	s.feed.Restore(memory, time.Now())
	signal(s.wake)
	return err
}

// Write implements [annotator.Sink].
func (s *Sink) Write(_ context.Context, events []annotator.Event) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := time.Now()
	for i := range events {
		s.feed.Add(&events[i], now)
	}
	signal(s.wake)
	return nil
}

// Flush does nothing: checkpoints do not wait for a webhook.
func (*Sink) Flush(context.Context) error { return nil }

// Close sends what is waiting, counts included, for as long as the webhook takes
// messages. Once ctx is done it has five seconds in all. The rest is dropped.
func (s *Sink) Close(ctx context.Context) {
	s.mutex.Lock()
	s.closing = true
	s.feed.Stop(time.Now())
	s.mutex.Unlock()
	signal(s.wake)
	giveUp := time.AfterFunc(closeTimeout, s.stop)
	defer giveUp.Stop()
	for {
		select {
		case <-s.sent:
			if ctx.Err() == nil {
				giveUp.Reset(closeTimeout)
			}
		case <-s.finished:
			s.stop()
			return
		}
	}
}

var (
	errQueueFull = errors.New("too many notifications are waiting")
	errStopped   = errors.New("sidenote stopped before the webhook took them")
)

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
