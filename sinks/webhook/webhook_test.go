package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/patterns"
	"sidenote/sinks/internal/post"
)

// A rig is a sink on synctest's clock, with a function for a network.
type rig struct {
	*Sender
	*incident.Tracker
	// requests are "TIME SLUG COUNT", with + before the count of repeats.
	requests         []string
	covered, dropped int
	reportedDropped  int
}

type answer func(ctx context.Context, attempt int) (*post.Reply, error)

func accept(context.Context, int) (*post.Reply, error) { return &post.Reply{Code: 204}, nil }

func newRig(format Format, answer answer) *rig { return newRigAt("/hook", format, answer) }

func newRigAt(path string, format Format, answer answer) *rig {
	r, began := new(rig), time.Now()
	r.Tracker = incident.NewTracker(incident.Options{Live: true})
	r.Sender, _ = New(r.Tracker, Options{
		URL: "http://127.0.0.1" + path, Format: format, MinSeverity: patterns.Error, Interval: 5 * time.Minute,
		OnFailure: func(error) {}, OnDrop: func(n int, _ error) { r.dropped += n },
	})
	r.post = func(ctx context.Context, body []byte) (*post.Reply, error) {
		var message struct {
			Event          annotator.Event
			Count, Dropped int
			Repeat         bool
		}
		_ = json.Unmarshal(body, &message)
		r.requests = append(r.requests,
			fmt.Sprintf("%s %s%s %s%d", time.Since(began), message.Event.Slug, message.Event.Fingerprint,
				map[bool]string{true: "+"}[message.Repeat], message.Count))
		reply, err := answer(ctx, len(r.requests)-1)
		if err == nil && reply.OK() {
			r.covered, r.reportedDropped = r.covered+message.Count, r.reportedDropped+message.Dropped
		}
		return reply, err
	}
	return r
}

func (r *rig) write(n int, slug string, severity patterns.Severity) {
	_ = r.Write(context.Background(), slices.Repeat([]annotator.Event{{Slug: slug, Severity: severity}}, n))
}

func (r *rig) expect(t *testing.T, want ...string) {
	t.Helper()
	r.Close(t.Context())
	if !slices.Equal(r.requests, want) {
		t.Errorf("requests:\n%q, want\n%q", r.requests, want)
	}
}

func TestAStormIsOneMessageAndThenCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(JSON, accept)
		r.write(1, "a", patterns.Error)
		time.Sleep(time.Second)
		for range 20 {
			r.write(1000, "a", patterns.Error)
			time.Sleep(time.Minute)
		}
		time.Sleep(2 * time.Hour)
		r.write(3, "a", patterns.Error)
		r.expect(t, "500ms a 1", "5m0.7s a +5000", "15m0.9s a +10000", "35m1.1s a +5000", "2h20m1s a 1", "2h20m1.2s a +2")
	})
}

func TestTheWorstGoesFirstAndTheMildNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(JSON, accept)
		_ = r.Write(t.Context(), []annotator.Event{
			{Slug: "a", Severity: patterns.Error}, {Slug: "mild", Severity: patterns.Warning}, {Message: "healthy"},
			{Fingerprint: "f1", Severity: patterns.Error}, {Fingerprint: "f2", Severity: patterns.Error},
			{Slug: "b", Severity: patterns.Critical},
		})
		r.expect(t, "0s b 1", "200ms a 1", "400ms f1 1", "600ms f2 1")
	})
}

func TestEachServiceHasItsPace(t *testing.T) {
	for format, want := range map[Format]string{Discord: "1m0s", Slack: "30s"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(format, accept)
			for i := range 31 {
				r.write(1, fmt.Sprint(i), patterns.Error)
			}
			r.Close(t.Context())
			if len(r.requests) != 31 || !strings.HasPrefix(r.requests[30], want+" ") {
				t.Errorf("%s: %q, want the 31st at %s", format, r.requests, want)
			}
		})
	}
}

func TestTheServiceSaysWhenToComeBack(t *testing.T) {
	for second, reply := range map[string]post.Reply{
		"30.5s b 1": {Code: 429, Header: http.Header{"Retry-After": {"30"}}},
		"8s b 1":    {Code: 429, Body: []byte(`{"retry_after": 7.5}`)},
		"10s b 1": {Code: 204,
			Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset-After": {"9.5"}}},
		"700ms b 1": {Code: 404, Header: http.Header{"Retry-After": {"NaN"}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(JSON, func(ctx context.Context, attempt int) (*post.Reply, error) {
				if attempt == 0 {
					return &reply, nil
				}
				return accept(ctx, attempt)
			})
			r.write(1, "a", patterns.Error)
			r.write(1, "b", patterns.Error)
			time.Sleep(time.Minute)
			r.Close(t.Context())
			if r.requests[1] != second {
				t.Errorf("%q, want %q second", r.requests, second)
			}
		})
	}
}

func TestADeadWebhookHoldsNothingUpAndEveryEventIsCounted(t *testing.T) {
	for name, dead := range map[string]answer{
		"hangs":   func(ctx context.Context, _ int) (*post.Reply, error) { <-ctx.Done(); return nil, ctx.Err() },
		"refuses": func(context.Context, int) (*post.Reply, error) { return nil, syscall.ECONNREFUSED },
		"gone":    func(context.Context, int) (*post.Reply, error) { return &post.Reply{Code: 404}, nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			r, began := newRig(JSON, dead), time.Now()
			for i := range 3000 {
				r.write(2, fmt.Sprint(i), patterns.Error)
			}
			r.Close(t.Context())
			if r.dropped != 6000 || time.Since(began) > closeTimeout {
				t.Errorf("%s: dropped %d of 6000 in %s", name, r.dropped, time.Since(began))
			}
		})
	}
}

func TestAfterAnOutageTheWorstIsToldAndWhatWasDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := time.Now().Add(15 * time.Minute)
		r := newRig(JSON, func(ctx context.Context, attempt int) (*post.Reply, error) {
			if time.Now().Before(back) {
				return &post.Reply{Code: 502}, nil
			}
			return accept(ctx, attempt)
		})
		for i := range 300 {
			r.write(3, fmt.Sprint(i), patterns.Error)
		}
		time.Sleep(time.Minute)
		r.write(1, "crash", patterns.Critical)
		time.Sleep(time.Hour)
		r.Close(t.Context())
		afterOutage := func(request string) bool { return strings.HasPrefix(request, "15m") }
		first := r.requests[slices.IndexFunc(r.requests, afterOutage)]
		if !strings.Contains(first, "crash") || r.covered+r.dropped != 901 || r.dropped == 0 ||
			r.reportedDropped != r.dropped {
			t.Errorf("first %q; %d covered, %d dropped, %d reported so", first, r.covered, r.dropped, r.reportedDropped)
		}
	})
}

func TestASignalCutsClosingShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(Discord, accept)
		for i := range 10 {
			r.write(1, fmt.Sprint(i), patterns.Error)
		}
		ctx, stop := context.WithCancel(t.Context())
		stop()
		r.Close(ctx)
		if len(r.requests) != 3 || r.dropped != 7 {
			t.Errorf("sent %q and dropped %d", r.requests, r.dropped)
		}
	})
}

func TestErrorsHoldNoPartOfTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RawQuery {
		case "quote":
			http.Error(w, "cannot POST "+r.URL.Path, http.StatusNotFound)
		case "redirect":
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		case "echo":
			connection, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(connection, r.URL.Path+"\r\n\r\n")
			_ = connection.Close()
		}
	}))
	defer server.Close()
	base := server.URL + "/SECRET?"
	for _, to := range []string{base + "quote", base + "redirect", base + "echo",
		strings.Replace(base, "http", "https", 1), "ftp://127.0.0.1/SECRET", server.URL + "/SECRET%"} {
		failures := make(chan error, 100)
		tracker := incident.NewTracker(incident.Options{Live: true})
		sink, err := New(tracker, Options{URL: to, Interval: time.Hour, OnFailure: func(err error) { failures <- err },
			OnDrop: func(int, error) {}})
		if err == nil {
			_ = tracker.Write(t.Context(), []annotator.Event{{Severity: patterns.Error}})
			err = <-failures
			sink.stop()
			sink.Close(t.Context())
		}
		if strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%s: %v", to, err)
		}
	}
	err := withoutHost(&net.OpError{Op: "dial", Err: &net.DNSError{Name: "SECRET.test"}})
	if strings.Contains(err.Error(), "SECRET") {
		t.Error(err)
	}
}

func TestTheFormatIsToldFromTheHost(t *testing.T) {
	for host, want := range map[string]Format{"Discord.com": Discord, "ptb.discord.com:443": Discord,
		"hooks.slack.com": Slack, "notslack.com": JSON} {
		if got := formatOf(&url.URL{Host: host}); got != want {
			t.Errorf("%s: %s, want %s", host, got, want)
		}
	}
}
