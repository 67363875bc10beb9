package webhook

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"sidenote/internal/incident"
	"sidenote/internal/retry"
	"sidenote/sinks/internal/post"
)

var errStopped = errors.New("sidenote stopped before the webhook took them")

// sendAll asks for the most urgent change before each attempt, so a retry sends the problem's current state.
func (s *Sender) sendAll(ctx context.Context) {
	defer close(s.sent)
	defer s.reportDrops()
	defer s.Abandon(errStopped)
	for backoff := retry.ForServer(); ctx.Err() == nil; {
		isClosing := s.closing.Err() != nil // read first, so that no change comes between Next and the end
		change, ok := s.Next()
		s.reportDrops()
		if !ok && isClosing {
			return
		} else if !ok {
			retry.Sleep(s.closing, incident.PollTime)
			continue
		}
		pause, again, err := s.deliver(ctx, s.service.render(notification{change, s.dropped}))
		switch {
		case err == nil:
			s.dropped = 0
			s.Sent(change)
			select {
			case s.sent <- struct{}{}:
			default:
			}
		case again:
			s.Failed(change, err)
			backoff.WaitAtLeast(ctx, pause)
			continue
		default:
			s.Refused(change, err)
		}
		backoff.Reset()
		s.pace(ctx, pause)
	}
}

// pace waits before the next request, unless the sender is closing and has none to make.
func (s *Sender) pace(ctx context.Context, pause time.Duration) {
	due := time.Now().Add(pause)
	if retry.Sleep(s.closing, pause) {
		return
	}
	if _, more := s.Next(); more {
		retry.Sleep(ctx, time.Until(due))
	}
}

func (s *Sender) reportDrops() {
	for reason, events := range s.Dropped() {
		s.dropped += events
		s.options.OnDrop(events, reason)
	}
}

// deliver makes one attempt. It gives the pause before the next, and whether a failed one is worth repeating.
func (s *Sender) deliver(ctx context.Context, body []byte) (pause time.Duration, again bool, _ error) {
	if s.gone != nil {
		return 0, false, s.gone
	}
	pause, again = s.service.pace, true
	reply, err := s.post(ctx, body)
	switch {
	case err == nil:
		pause, again, err = max(pause, s.pauseAfter(reply)), isRetryable(reply.Code), s.errorOf(reply)
	case ctx.Err() != nil:
		return 0, true, errStopped
	default:
		err = withoutHost(err)
	}
	s.options.OnFailure(err)
	return pause, again, err
}

// pauseAfter reads how long the service wants us to wait, in each of the ways that it may say so.
func (s *Sender) pauseAfter(reply *post.Reply) time.Duration {
	var discord struct {
		RetryAfter float64 `json:"retry_after"`
	}
	if reply.Code == http.StatusTooManyRequests {
		_ = json.Unmarshal(reply.Body, &discord) // other services have only the header
	}
	seconds := cmp.Or(discord.RetryAfter, reply.Number("Retry-After"))
	// Discord's old API gives whole milliseconds. A small or fractional number is from a relay that gives seconds.
	if s.oldDiscord && seconds >= 100 && seconds == math.Trunc(seconds) {
		seconds /= 1000
	}
	if reply.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(post.Seconds(seconds), post.Seconds(reply.Number("X-RateLimit-Reset-After")))
	}
	return post.Seconds(seconds)
}

// errorOf gives nil for a success. It leaves the reply's body out, since error pages often quote the path.
func (s *Sender) errorOf(reply *post.Reply) error {
	switch {
	case reply.OK():
		return nil
	case s.options.Format == Discord && (reply.Code == http.StatusNotFound || reply.Code == http.StatusUnauthorized):
		// The webhook was deleted, or its token is wrong. Discord restricts an address that goes on using it.
		s.gone = fmt.Errorf("%s: check the URL, and that the webhook still exists; "+
			"as Discord asks, it is not used again until sidenote restarts", reply.Status())
		return s.gone
	case reply.Code == http.StatusBadRequest:
		return fmt.Errorf("%s: check that the format fits the service", reply.Status())
	case !isRetryable(reply.Code):
		return fmt.Errorf("%s: check the URL, and that the webhook still exists", reply.Status())
	default:
		return errors.New(reply.Status())
	}
}

func isRetryable(code int) bool {
	return code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500
}

// withoutHost gives the kind of a failure in fixed words. At some services the host's name is the secret.
func withoutHost(err error) error {
	var errno syscall.Errno
	switch {
	case errors.As(err, new(*net.DNSError)):
		return errors.New("its host name could not be resolved")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("its TLS certificate is not trusted, has expired, or is for another name")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("its URL says https, and the server speaks http")
	case os.IsTimeout(err):
		return errors.New("no answer in time")
	case errors.As(err, &errno):
		return errors.New(errno.Error())
	default:
		return errors.New("the connection broke, or the answer was not HTTP")
	}
}
