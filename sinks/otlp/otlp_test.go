package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	service "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/protobuf/proto"

	"sidenote/annotator"
	"sidenote/internal/heartbeat"
	"sidenote/sinks/internal/post"
)

// A request is what a mock receiver was sent.
type request struct {
	*http.Request
	bodies []string
}

// A rig is a sink and its mock receiver.
type rig struct {
	*Sink
	arrived chan struct{}

	mutex    sync.Mutex
	requests []request
	failures []error
	dropped  int
	reasons  string
}

// newRig's answer is given each request and its number, from zero.
func newRig(t *testing.T, env map[string]string, answer func(w http.ResponseWriter, r request, n int)) *rig {
	r := &rig{arrived: make(chan struct{}, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		got := request{in, bodiesOf(t, in)}
		r.requests = append(r.requests, got)
		answer(w, got, len(r.requests)-1)
		r.arrived <- struct{}{}
	}))
	t.Cleanup(server.Close)
	var err error
	r.Sink, err = New(Options{
		Endpoint: server.URL, Getenv: func(name string) string { return env[name] }, Version: "1.2.3",
		OnFailure: func(err error) { r.failures = append(r.failures, err) },
		OnDrop:    func(n int, reason error) { r.dropped, r.reasons = r.dropped+n, r.reasons+reason.Error() },
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func bodiesOf(t *testing.T, in *http.Request) (bodies []string) {
	var body io.Reader = in.Body
	if in.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	data, _ := io.ReadAll(body)
	var export service.ExportLogsServiceRequest
	if err := proto.Unmarshal(data, &export); err != nil {
		t.Error(err)
	}
	for _, resource := range export.ResourceLogs {
		for _, record := range resource.ScopeLogs[0].LogRecords {
			bodies = append(bodies, record.Body.GetStringValue())
		}
	}
	return bodies
}

func accept(http.ResponseWriter, request, int) {}

func numbered(n int) (events []annotator.Event) {
	for i := range n {
		events = append(events, annotator.Event{Message: strconv.Itoa(i)})
	}
	return events
}

func (r *rig) deliver(ctx context.Context, events []annotator.Event) error {
	if err := r.Write(ctx, events); err != nil {
		return err
	}
	return r.Flush(ctx)
}

func (r *rig) sizes() (sizes []int) {
	for _, request := range r.requests {
		sizes = append(sizes, len(request.bodies))
	}
	return sizes
}

func TestBatchesAreBoundedInRecordsAndBytes(t *testing.T) {
	r := newRig(t, nil, accept)
	large := slices.Repeat([]annotator.Event{{Message: strings.Repeat("x", 300<<10)}}, 5)
	if err := r.deliver(t.Context(), append(numbered(1024), large...)); err != nil {
		t.Fatal(err)
	}
	if want := []int{512, 512, 4, 1}; !slices.Equal(r.sizes(), want) {
		t.Errorf("batches of %v, want %v", r.sizes(), want)
	}
}

func TestAnEventLeavesWithoutFlush(t *testing.T) {
	r := newRig(t, map[string]string{"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
		"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic%20a+b=="}, accept)
	for range 2 {
		if err := r.Write(t.Context(), []annotator.Event{{Message: "bad \xff byte"}}); err != nil {
			t.Fatal(err)
		}
		<-r.arrived
	}
	got := r.requests[1]
	sent := fmt.Sprint(got.URL, got.bodies, got.Header["Authorization"], got.Header["Content-Encoding"],
		got.Header["User-Agent"])
	if want := "/v1/logs [bad \ufffd byte] [Basic a+b==] [gzip] [sidenote/1.2.3]"; sent != want {
		t.Errorf("sent %s, want %s", sent, want)
	}
}

func TestRetries(t *testing.T) {
	const backoff = time.Second // the first wait is shorter than this
	for _, c := range []struct {
		code          int // zero for a broken connection
		retryAfter    string
		least, atMost time.Duration
	}{
		{429, "20", 20 * time.Second, 20 * time.Second},
		{503, "Sat, 01 Jan 2000 00:00:30 GMT", 30 * time.Second, 30 * time.Second}, // the fake clock starts that day
		{502, "", 1, backoff}, {504, "", 1, backoff}, {0, "", 1, backoff},
	} {
		r := newRig(t, nil, accept)
		var bodies [][]byte
		r.post = func(_ context.Context, body []byte) (*post.Reply, error) {
			bodies = append(bodies, body)
			switch {
			case len(bodies) > 1:
				return &post.Reply{Code: http.StatusOK}, nil
			case c.code == 0:
				return nil, io.ErrUnexpectedEOF
			default:
				return &post.Reply{Code: c.code, Header: http.Header{"Retry-After": {c.retryAfter}}}, nil
			}
		}
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := r.export(t.Context(), []entry{newEntry(&annotator.Event{Message: "lost?"}, began)})
			if err != nil || len(bodies) != 2 || !bytes.Contains(bodies[1], []byte("lost?")) {
				t.Fatalf("%d: sent %q: %v", c.code, bodies, err)
			}
			if len(r.failures) != 2 || r.failures[0] == nil || r.failures[1] != nil {
				t.Errorf("%d: told of %v, want a failure and its end", c.code, r.failures)
			}
			if waited := time.Since(began); waited < c.least || waited > c.atMost {
				t.Errorf("%d: came back after %s", c.code, waited)
			}
		})
	}
}

func TestAnOutageNeverPassesForSuccess(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	r := newRig(t, nil, func(w http.ResponseWriter, _ request, _ int) {
		w.WriteHeader(http.StatusServiceUnavailable)
		stop()
	})
	if r.deliver(ctx, numbered(1)) == nil || r.Flush(t.Context()) == nil {
		t.Error("Flush would let a checkpoint pass an event that was not delivered")
	}
}

func TestPartialSuccessIsCountedAndNotRetried(t *testing.T) {
	reply, _ := proto.Marshal(&service.ExportLogsServiceResponse{
		PartialSuccess: &service.ExportLogsPartialSuccess{RejectedLogRecords: 2, ErrorMessage: "too old"},
	})
	for mediaType, body := range map[string]string{
		"application/x-protobuf": string(reply),
		"application/json": `{"partialSuccess": {"rejectedLogRecords": "2", ` +
			`"errorMessage": "too old", "future": 1}}`,
	} {
		r := newRig(t, nil, func(w http.ResponseWriter, _ request, _ int) {
			w.Header().Set("Content-Type", mediaType)
			_, _ = io.WriteString(w, body)
		})
		if err := r.deliver(t.Context(), numbered(5)); err != nil || len(r.requests) != 1 || r.dropped != 2 ||
			!strings.Contains(r.reasons, "too old") {
			t.Errorf("%s: %d requests, %d dropped (%s): %v", mediaType, len(r.requests), r.dropped, r.reasons, err)
		}
	}
}

func TestBadDataIsDroppedAndNotRetried(t *testing.T) {
	r := newRig(t, nil, func(w http.ResponseWriter, r request, _ int) {
		if len(r.bodies) > 0 {
			w.Header().Set("Content-Type", "application/x-protobuf")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, "\x08\x03\x12\x07too old")
		}
	})
	if err := r.deliver(t.Context(), numbered(5)); err != nil || !slices.Equal(r.sizes(), []int{5, 0}) ||
		r.dropped != 5 || !strings.Contains(r.reasons, `"too old"`) {
		t.Errorf("sent %v, dropped %d (%s): %v", r.sizes(), r.dropped, r.reasons, err)
	}
}

// Loki gives its reason as a Status without naming that type, and refuses a request with no records.
func TestWhatLokiRefusesIsDroppedAndTheRestGoesOn(t *testing.T) {
	for _, code := range []int{http.StatusBadRequest, 260} {
		r := newRig(t, nil, func(w http.ResponseWriter, r request, n int) {
			switch {
			case len(r.bodies) == 0:
				w.WriteHeader(http.StatusUnprocessableEntity)
			case n == 0:
				w.WriteHeader(code)
				_, _ = io.WriteString(w, "\x12\x07too old")
			default:
				w.WriteHeader(http.StatusNoContent)
			}
		})
		err := errors.Join(r.deliver(t.Context(), numbered(5)), r.deliver(t.Context(), numbered(2)))
		sent := slices.DeleteFunc(r.sizes(), func(size int) bool { return size == 0 })
		if err != nil || !slices.Equal(sent, []int{5, 2}) || r.dropped != 5 ||
			!strings.HasSuffix(r.reasons, `"too old"`) {
			t.Errorf("%d: sent %v, dropped %d (%s): %v", code, sent, r.dropped, r.reasons, err)
		}
	}
}

func TestATooLargeBatchIsHalved(t *testing.T) {
	var taken []string
	r := newRig(t, nil, func(w http.ResponseWriter, r request, _ int) {
		if len(r.bodies) > 2 || slices.Contains(r.bodies, "3") {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		} else {
			taken = append(taken, r.bodies...)
		}
	})
	if err := r.deliver(t.Context(), numbered(7)); err != nil || strings.Join(taken, "") != "012456" || r.dropped != 1 {
		t.Errorf("taken %v, dropped %d: %v", taken, r.dropped, err)
	}
}

func TestAWrongSetupEndsTheRunAndDropsNothing(t *testing.T) {
	for code, want := range map[int]string{
		200: "web page", 302: "redirects", 400: "its scheme", 401: "OTEL_EXPORTER_OTLP_HEADERS",
		404: "pipeline for logs", 500: "the receiver's log",
	} {
		r := newRig(t, nil, func(w http.ResponseWriter, _ request, _ int) {
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(code)
			_, _ = io.WriteString(w, "<html>")
		})
		err := r.deliver(t.Context(), numbered(1))
		if err == nil || !strings.Contains(err.Error(), want) || r.dropped > 0 || slices.Contains(r.sizes()[1:], 1) {
			t.Errorf("%d: sent %v, dropped %d: %v", code, r.sizes(), r.dropped, err)
		}
	}
}

// A pipe's spool drops lines only while nothing beats, so a refusal that is retried must not pass for progress.
func TestARefusalThatIsRetriedIsAnOutage(t *testing.T) {
	r := newRig(t, nil, accept)
	r.options.WhenRefused = Retry
	answers := []int{401, 503, 500, 200}
	r.post = func(context.Context, []byte) (*post.Reply, error) {
		return &post.Reply{Code: answers[len(r.failures)]}, nil
	}
	synctest.Test(t, func(t *testing.T) {
		beats := 0
		ctx := heartbeat.Listen(t.Context(), func() { beats++ })
		err := r.export(ctx, []entry{newEntry(&annotator.Event{}, time.Now())})
		if err != nil || beats != 1 || r.dropped > 0 || slices.Index(r.failures, nil) != 3 {
			t.Errorf("%d beats, dropped %d, told of %v: %v", beats, r.dropped, r.failures, err)
		}
	})
}
