package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	service "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"sidenote/internal/heartbeat"
	"sidenote/internal/retry"
	"sidenote/internal/text"
	"sidenote/sinks/internal/post"
)

var (
	errStopped = errors.New("stopped before the receiver had taken every event")
	errWebPage = errors.New("the answer is a web page, so this is no OTLP/HTTP receiver: check the endpoint")
)

// Loki's answers that OTLP does not know.
const (
	// statusLokiBlocked looks like a success, but the tenant's ingestion is blocked.
	statusLokiBlocked = 260
	// statusLokiEmpty is for a request that it understood, but that holds no records.
	statusLokiEmpty = http.StatusUnprocessableEntity
)

// An exporter follows the protocol's rules for one request at a time.
type exporter struct {
	*settings
	options    Options
	post       func(ctx context.Context, body []byte) (*post.Reply, error)
	gzipWriter *gzip.Writer
	failing    bool // OnFailure was last given an error
}

func newExporter(s *settings, options Options) *exporter {
	x := &exporter{settings: s, options: options}
	s.header.Set("Content-Type", "application/x-protobuf")
	if s.json {
		s.header.Set("Content-Type", "application/json")
	}
	if s.gzip {
		s.header.Set("Content-Encoding", "gzip")
		x.gzipWriter = gzip.NewWriter(nil)
	}
	s.header.Add("User-Agent", "sidenote/"+options.Version)
	x.post = post.NewClient(s.url, s.header, s.timeout, s.tlsConfig).Post
	return x
}

// A refusedError is an answer that is not about the records, and that OTLP allows no retry after.
type refusedError struct{ error }

// export returns nil once each entry has been taken, or reported as dropped.
func (x *exporter) export(ctx context.Context, entries []entry) error {
	for backoff := retry.ForServer(); ; {
		err := x.offer(ctx, entries)
		switch refused := errors.As(err, new(refusedError)); {
		case err == nil:
		case !refused || x.options.WhenRefused == Fail:
			return err
		case x.options.WhenRefused == Drop:
			x.options.OnDrop(len(entries), err)
		default:
			x.noteFailure(err)
			if !backoff.Wait(ctx) {
				return errStopped
			}
			continue
		}
		if x.failing {
			x.noteFailure(nil)
		}
		heartbeat.Beat(ctx)
		return nil
	}
}

func (x *exporter) noteFailure(err error) {
	x.failing = err != nil
	x.options.OnFailure(err)
}

// offer sends entries, and acts on the receiver's final answer.
func (x *exporter) offer(ctx context.Context, entries []entry) error {
	reply, err := x.request(ctx, entries)
	switch {
	case err != nil:
		return err
	case reply.OK() && isType(reply, "text/html") && len(reply.Body) > 0:
		return refusedError{errWebPage}
	case reply.Code == statusLokiBlocked:
		x.options.OnDrop(len(entries), refusal(reply))
		return nil
	case reply.OK():
		x.notePartialSuccess(reply, len(entries))
		return nil
	case reply.Code == http.StatusRequestEntityTooLarge && len(entries) > 1:
		half := len(entries) / 2
		if err := x.export(ctx, entries[:half]); err != nil {
			return err
		}
		return x.export(ctx, entries[half:])
	case reply.Code == http.StatusBadRequest, reply.Code == http.StatusRequestEntityTooLarge:
		// OTLP forbids sending these records again. But a wrong setup is refused in the same way, and dropping would
		// then lose every event. An empty request tells bad records from a wrong setup.
		probe, err := x.request(ctx, nil)
		if err != nil {
			return err
		}
		if probe.OK() || probe.Code == statusLokiEmpty {
			x.options.OnDrop(len(entries), refusal(reply))
			return nil
		}
	}
	return refusedError{fmt.Errorf("%w; %s", refusal(reply), adviceOn(reply.Code))}
}

// request repeats a request until there is an answer that the protocol calls final.
func (x *exporter) request(ctx context.Context, entries []entry) (*post.Reply, error) {
	body, err := x.encode(entries)
	if err != nil {
		return nil, err
	}
	backoff := retry.ForServer()
	for {
		var wait time.Duration
		reply, err := x.post(ctx, body)
		switch {
		case err == nil && !retryable(reply.Code):
			return reply, nil
		case ctx.Err() != nil:
			return nil, errStopped
		case err == nil:
			err, wait = refusal(reply), reply.Wait("Retry-After")
		case x.url.Port() == "4317":
			err = fmt.Errorf("%w (4317 is usually the gRPC port, and 4318 the one for HTTP)", err)
		}
		x.noteFailure(err)
		if !backoff.WaitAtLeast(ctx, wait) {
			return nil, errStopped
		}
	}
}

func retryable(code int) bool {
	return code == http.StatusTooManyRequests || code == http.StatusBadGateway ||
		code == http.StatusServiceUnavailable || code == http.StatusGatewayTimeout
}

func (x *exporter) encode(entries []entry) ([]byte, error) {
	marshal := proto.Marshal
	if x.json {
		marshal = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal
	}
	body, err := marshal(&service.ExportLogsServiceRequest{ResourceLogs: group(entries, x.resource, x.options.Version)})
	if err != nil || !x.gzip {
		return body, err
	}
	var packed bytes.Buffer
	x.gzipWriter.Reset(&packed)
	_, err = x.gzipWriter.Write(body)
	err = errors.Join(err, x.gzipWriter.Close())
	return packed.Bytes(), err
}

// notePartialSuccess reports the records that a receiver turned down, which may not be sent again.
func (x *exporter) notePartialSuccess(reply *post.Reply, sent int) {
	var response service.ExportLogsServiceResponse
	if decode(reply, &response) != nil {
		return // the status has said that all were taken
	}
	partial := response.GetPartialSuccess()
	if rejected := partial.GetRejectedLogRecords(); rejected > 0 || partial.GetErrorMessage() != "" {
		reason := fmt.Errorf("the receiver says %q", text.Clip(partial.GetErrorMessage(), maxReason))
		x.options.OnDrop(int(min(max(rejected, 0), int64(sent))), reason)
	}
}
