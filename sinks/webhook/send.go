package webhook

import (
	"cmp"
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

// retryTime is how long one message is tried. A wait that begins within it is seen through.
const retryTime = 10 * time.Minute

// sendAll is the sender. Once ctx is done it drops what is left.
func (s *Sink) sendAll(ctx context.Context) {
	defer close(s.finished)
	var notBefore time.Time
	for {
		n, ok := s.await(ctx, notBefore)
		if !ok {
			return
		}
		pause, err := s.deliver(ctx, s.service.render(n))
		notBefore = time.Now().Add(pause)
		s.finish(n, err)
	}
}

// await gives the next message. There is none only when the sink is closing.
func (s *Sink) await(ctx context.Context, notBefore time.Time) (notification, bool) {
	for {
		s.mutex.Lock()
		pending, due, closing := s.feed.Pending(time.Now()), s.feed.Due(), s.closing
		s.mutex.Unlock()
		if pending {
			retry.Sleep(ctx, time.Until(notBefore)) // something more urgent may come meanwhile
			if n, ok := s.take(); ok {
				return n, true
			}
			continue
		}
		if closing {
			return notification{}, false
		}
		var timeout <-chan time.Time
		if !due.IsZero() {
			timeout = time.After(time.Until(due))
		}
		select {
		case <-s.wake:
		case <-timeout:
		}
	}
}

func (s *Sink) take() (notification, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	update, ok := s.feed.Next(time.Now())
	return notification{update, s.dropped}, ok
}

// finish notes what became of a message, and saves what has been told.
func (s *Sink) finish(n notification, err error) {
	s.mutex.Lock()
	if err == nil {
		s.dropped -= n.dropped
	} else if n.Count > 0 {
		s.drop(n.Count, err)
	}
	s.feed.Done(n.Update, err == nil, time.Now())
	memory, file := s.feed.Memory(time.Now()), s.memory
	s.mutex.Unlock()
	if file != nil {
		_ = file.Save(memory) // the state beside it fails too, and warns
	}
}

func (s *Sink) drop(events int, reason error) {
	s.dropped += events
	s.options.OnDrop(events, reason)
}

// deliver tries until the webhook takes the message or refuses it for good. It gives the pause before the next.
func (s *Sink) deliver(ctx context.Context, body []byte) (time.Duration, error) {
	if s.gone != nil {
		return 0, s.gone
	}
	deadline := time.Now().Add(retryTime)
	for backoff := retry.ForServer(); ctx.Err() == nil; {
		pause, again := s.service.pace, true
		reply, err := s.post(ctx, body)
		if err == nil {
			pause = max(pause, s.pauseAfter(reply))
			again, err = isRetryable(reply.Code), s.errorOf(reply)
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
		if !again || time.Now().After(deadline) {
			return pause, err
		}
		backoff.WaitAtLeast(ctx, pause)
	}
	return 0, errStopped
}

// pauseAfter reads how long the service wants us to wait, in each of the ways that it may say so.
func (s *Sink) pauseAfter(reply *post.Reply) (pause time.Duration) {
	var discord struct {
		RetryAfter float64 `json:"retry_after"`
	}
	if reply.Code == http.StatusTooManyRequests {
		_ = json.Unmarshal(reply.Body, &discord) // other services have only the header
	}
	seconds := cmp.Or(discord.RetryAfter, reply.Number("Retry-After"))
	if s.oldDiscord {
		seconds = oldDiscordWait(seconds)
	}
	if reply.Header.Get("X-RateLimit-Remaining") == "0" {
		pause = reply.Wait("X-RateLimit-Reset-After")
	}
	return max(pause, post.Seconds(seconds))
}

// errorOf gives nil for a success. It leaves the reply's body out, since error pages often quote the path.
func (s *Sink) errorOf(reply *post.Reply) error {
	switch {
	case reply.OK():
		return nil
	case s.options.Format == Discord && isGoneFromDiscord(reply.Code):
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
