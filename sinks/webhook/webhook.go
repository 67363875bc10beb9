// Package webhook tells a chat channel, or any HTTP endpoint, of a tracker's problems.
//
// Start with [New], and close the [Sender] after the run. docs/reference/alerts.md has the formats.
package webhook

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"sidenote/internal/incident"
	"sidenote/patterns"
	"sidenote/sinks/internal/post"
)

// closeTimeout is how long Close waits for the next delivery.
const closeTimeout = 5 * time.Second

// maxQueue bounds the messages that wait.
const maxQueue = 100

// Options configure a [Sender]. All but Format and Version must be set.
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
	// OnFailure is given the error of every attempt, which is nil for a success.
	OnFailure func(error)
	// OnDrop is told of events that no message will cover.
	OnDrop func(events int, reason error)
}

// A Sender keeps a webhook up to date. Nothing waits for it, and it needs no disk.
type Sender struct {
	// Alerts are what the webhook has been told.
	*incident.Alerts

	options Options
	service service
	post    post.Func
	// oldDiscord is set if the URL leads to a version of Discord's API that gives waits in milliseconds.
	oldDiscord bool

	// Only the sender's goroutine uses these.
	gone    error // why the webhook must not be used again
	dropped int   // since the last message

	closing            context.Context // done once Close is called
	beginClosing, stop context.CancelFunc
	sent               chan struct{} // signals each delivery, and is closed when the goroutine ends
}

// New checks the options and starts the sender, which [Sender.Close] ends.
func New(tracker *incident.Tracker, options Options) (*Sender, error) {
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
	ctx, stop := context.WithCancel(context.Background())
	s := &Sender{
		options: options, service: services[options.Format], post: post.To(to, header, 10*time.Second, nil),
		oldDiscord: options.Format == Discord && oldDiscordPath.MatchString(to.Path),
		stop:       stop, sent: make(chan struct{}, 1),
	}
	s.closing, s.beginClosing = context.WithCancel(ctx)
	s.Alerts = tracker.NewAlerts(incident.AlertOptions{
		Min: options.MinSeverity, Interval: options.Interval, MaxQueue: maxQueue,
	})
	go s.sendAll(ctx)
	return s, nil
}

// Close sends what is waiting, counts included, for as long as the webhook takes messages. Once ctx is done it
// has five seconds in all. It drops the rest, except for open alerts, which the next run takes up.
func (s *Sender) Close(ctx context.Context) {
	s.LastCall()
	s.beginClosing()
	defer s.stop()
	giveUp := time.AfterFunc(closeTimeout, s.stop)
	defer giveUp.Stop()
	for range s.sent {
		if ctx.Err() == nil {
			giveUp.Reset(closeTimeout)
		}
	}
}

// oldDiscordPath matches a webhook of an API version before 8. A path without
// a version, which is what Discord's app hands out, means version 6.
var oldDiscordPath = regexp.MustCompile(`^/api/(?:v[67]/)?webhooks/`)

// pinDiscordURL asks for version 10, whose waits are in seconds, and for an answer only once
// the message is saved. It leaves the URL of a relay alone, which may serve only that path.
func pinDiscordURL(u *url.URL) {
	if formatOf(u) != Discord {
		return
	}
	u.Path = oldDiscordPath.ReplaceAllLiteralString(u.Path, "/api/v10/webhooks/")
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
}
