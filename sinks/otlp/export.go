package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	service "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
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

// retryable are the only answers after which OTLP allows a retry.
var retryable = []int{
	http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// A refusedError is an answer that is not about the records, and that OTLP allows no retry after.
type refusedError struct{ error }

// export returns nil once each entry has been taken, or reported as dropped.
func (s *Sink) export(ctx context.Context, entries []entry) error {
	for backoff := retry.ForServer(); ; {
		err := s.offer(ctx, entries)
		switch refused := errors.As(err, new(refusedError)); {
		case err == nil:
		case !refused || s.options.WhenRefused == Fail:
			return err
		case s.options.WhenRefused == Drop:
			s.options.OnDrop(len(entries), err)
		default:
			s.options.OnFailure(err)
			if !backoff.Wait(ctx) {
				return errStopped
			}
			continue
		}
		s.options.OnFailure(nil)
		heartbeat.Beat(ctx)
		return nil
	}
}

// offer sends entries, and acts on the receiver's final answer.
func (s *Sink) offer(ctx context.Context, entries []entry) error {
	reply, err := s.request(ctx, entries)
	switch {
	case err != nil:
		return err
	case reply.OK() && isType(reply, "text/html") && len(reply.Body) > 0:
		return refusedError{errWebPage}
	case reply.Code == statusLokiBlocked:
		s.options.OnDrop(len(entries), refusal(reply))
		return nil
	case reply.OK():
		s.notePartialSuccess(reply, len(entries))
		return nil
	case reply.Code == http.StatusRequestEntityTooLarge && len(entries) > 1:
		half := len(entries) / 2
		if err := s.export(ctx, entries[:half]); err != nil {
			return err
		}
		return s.export(ctx, entries[half:])
	case reply.Code == http.StatusBadRequest, reply.Code == http.StatusRequestEntityTooLarge:
		// OTLP forbids sending these records again. But a wrong setup is refused in the same way, and dropping would
		// then lose every event. An empty request tells bad records from a wrong setup.
		probe, err := s.request(ctx, nil)
		if err != nil {
			return err
		}
		if probe.OK() || probe.Code == statusLokiEmpty {
			s.options.OnDrop(len(entries), refusal(reply))
			return nil
		}
	}
	return refusedError{fmt.Errorf("%w; %s", refusal(reply), adviceOn(reply.Code))}
}

// request repeats a request until there is an answer that the protocol calls final.
func (s *Sink) request(ctx context.Context, entries []entry) (*post.Reply, error) {
	body, err := s.encode(entries)
	if err != nil {
		return nil, err
	}
	for backoff := retry.ForServer(); ; {
		var wait time.Duration
		reply, err := s.post(ctx, body)
		switch {
		case err == nil && !slices.Contains(retryable, reply.Code):
			return reply, nil
		case ctx.Err() != nil:
			return nil, errStopped
		case err == nil:
			err, wait = refusal(reply), post.Seconds(reply.Number("Retry-After"))
		case s.url.Port() == "4317":
			err = fmt.Errorf("%w (4317 is usually the gRPC port, and 4318 the one for HTTP)", err)
		}
		s.options.OnFailure(err)
		if !backoff.WaitAtLeast(ctx, wait) {
			return nil, errStopped
		}
	}
}

func (s *Sink) encode(entries []entry) ([]byte, error) {
	marshal := proto.Marshal
	if s.json {
		marshal = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal
	}
	body, err := marshal(&service.ExportLogsServiceRequest{ResourceLogs: group(entries, s.resource, s.options.Version)})
	if err != nil || !s.gzip {
		return body, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(body)
	err = errors.Join(err, packer.Close())
	return packed.Bytes(), err
}

// maxReason bounds what is quoted of a receiver's own words.
const maxReason = 300

func isType(reply *post.Reply, mediaType string) bool {
	return strings.HasPrefix(reply.Header.Get("Content-Type"), mediaType)
}

// refusal gives a failure's status, with the receiver's own reason if one can be read.
func refusal(reply *post.Reply) error {
	var reason status.Status
	switch {
	case isType(reply, "application/json"):
		_ = json.Unmarshal(reply.Body, &reason)
	case isType(reply, "application/x-protobuf"), isType(reply, "application/octet-stream"): // the second is Loki's
		_ = proto.Unmarshal(reply.Body, &reason)
	case !isType(reply, "text/html"):
		reason.Message = strings.TrimSpace(string(reply.Body))
	}
	if reason.Message == "" {
		return errors.New(reply.Status())
	}
	return fmt.Errorf("%s: %q", reply.Status(), text.Clip(reason.Message, maxReason))
}

func adviceOn(code int) string {
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return "check the credentials in OTEL_EXPORTER_OTLP_HEADERS"
	case code == http.StatusNotFound:
		return "check the endpoint, and that the receiver has a pipeline for logs"
	case code/100 == 3:
		return "redirects are not followed, so give the final URL as the endpoint"
	case code/100 == 5:
		return "see the receiver's log"
	default:
		return "check the endpoint, its scheme and OTEL_EXPORTER_OTLP_PROTOCOL"
	}
}

// notePartialSuccess reports the records that a receiver turned down, which may not be sent again.
func (s *Sink) notePartialSuccess(reply *post.Reply, sent int) {
	var response service.ExportLogsServiceResponse
	unmarshal := proto.Unmarshal
	if isType(reply, "application/json") {
		unmarshal = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal
	}
	if unmarshal(reply.Body, &response) != nil {
		return // the status has said that all were taken
	}
	partial := response.GetPartialSuccess()
	if rejected := partial.GetRejectedLogRecords(); rejected > 0 || partial.GetErrorMessage() != "" {
		reason := fmt.Errorf("the receiver says %q", text.Clip(partial.GetErrorMessage(), maxReason))
		s.options.OnDrop(int(min(max(rejected, 0), int64(sent))), reason)
	}
}
