package webhook

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"sidenote/internal/retry"
	"sidenote/sinks/internal/post"
)

// retryTime is how long one message is tried.
const retryTime = 10 * time.Minute

// sendAll is the sender. Once ctx is done it drops what is left.
func (s *Sink) sendAll(ctx context.Context) {
	defer close(s.finished)
	var notBefore time.Time
	for s.awaitQueue() {
		// Waiting comes first, so that a worse message that arrives meanwhile is the one taken.
		retry.Sleep(ctx, time.Until(notBefore))
		t, n := s.take()
		pause, err := s.deliver(ctx, s.service.render(n))
		notBefore = time.Now().Add(pause)
		s.finish(t, n, err)
	}
}

// deliver tries until the webhook takes the message or refuses it for good. It gives the pause before the next.
func (s *Sink) deliver(ctx context.Context, body []byte) (time.Duration, error) {
	deadline := time.Now().Add(retryTime)
	for backoff := retry.ForServer(); ctx.Err() == nil; {
		pause, again := s.service.pace, true
		reply, err := s.post(ctx, body)
		if err == nil {
			pause = max(pause, pauseAfter(reply))
			again, err = isRetryable(reply.Code), errorOf(reply)
		} else if ctx.Err() != nil {
			break
		} else {
			err = withoutHost(err)
		}
		if err != nil || s.failing {
			s.options.OnFailure(err)
		}
		s.failing = err != nil
		if err == nil {
			signal(s.sent)
		}
		if !again || time.Now().Add(pause).After(deadline) {
			return pause, err
		}
		backoff.WaitAtLeast(ctx, pause)
	}
	return 0, errStopped
}

// pauseAfter reads how long the service wants us to wait, in each of the ways that it may say so.
func pauseAfter(reply *post.Reply) time.Duration {
	pause := reply.Wait("Retry-After")
	if reply.Header.Get("X-RateLimit-Remaining") == "0" {
		pause = max(pause, reply.Wait("X-RateLimit-Reset-After"))
	}
	var discord struct {
		RetryAfter float64 `json:"retry_after"`
	}
	if reply.Code == http.StatusTooManyRequests && json.Unmarshal(reply.Body, &discord) == nil {
		pause = max(pause, post.Seconds(discord.RetryAfter))
	}
	return pause
}

// errorOf gives nil for a success. It leaves the reply's body out, since error pages often quote the path.
func errorOf(reply *post.Reply) error {
	switch {
	case reply.OK():
		return nil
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
