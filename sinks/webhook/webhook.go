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
	"sidenote/patterns"
	"sidenote/sinks/internal/post"
)

// closeTimeout is how long Close waits for the next delivery.
const closeTimeout = 5 * time.Second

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
	topics  map[topicKey]*topic
	queue   []*topic // worst first
	dropped int      // since the last message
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
		options: options, service: options.Format.service(), post: post, stop: stop, topics: map[topicKey]*topic{},
		oldDiscord: options.Format == Discord && oldDiscordPath.MatchString(to.Path),
		wake:       make(chan struct{}, 1), sent: make(chan struct{}, 1), finished: make(chan struct{}),
	}
	go s.sendAll(ctx)
	return s
}

// Write implements [annotator.Sink].
func (s *Sink) Write(_ context.Context, events []annotator.Event) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i := range events {
		if e := &events[i]; e.Severity != 0 && e.Severity >= s.options.MinSeverity {
			s.note(e)
		}
	}
	return nil
}

// Flush does nothing: checkpoints do not wait for a webhook.
func (*Sink) Flush(context.Context) error { return nil }

// Close sends what is waiting, counts included, for as long as the webhook takes
// messages. Once ctx is done it has five seconds in all. The rest is dropped.
func (s *Sink) Close(ctx context.Context) {
	s.unmuteAll()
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
