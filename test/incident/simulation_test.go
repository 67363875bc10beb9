//go:build linux

package incident

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/observe"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
	"sidenote/sinks/webhook"
	"sidenote/test/nodetest"
)

var catalog = sync.OnceValue(func() *patterns.Catalog {
	records := builtin.Records()
	catalog, _ := patterns.NewCatalog(records) // its own tests see to the problems
	return catalog
})

// A simulation runs follow's observer, tracker, pipeline and webhook on a fake clock, beside a stand-in node.
type simulation struct {
	*nodetest.Node
	t       *testing.T
	shop    *nodetest.Database
	hookURL string
	state   string
	end     func() // ends the run of sidenote that there is

	mutex   sync.Mutex
	running *nodetest.Running // or nil
	log     []byte
	logged  chan struct{}
	run     *run // or nil
	// saved is what the last run had stored when it was killed.
	saved      saved
	hookStatus int
	// killAtMessage ends sidenote while it waits for the webhook's answer.
	killAtMessage bool
	chat          []message
	events        []annotator.Event
}

type run struct{ position int64 }

type saved struct {
	position int64
	files    map[string][]byte
}

// A message is what the webhook's JSON format holds.
type message struct {
	Event        annotator.Event
	Title, State string
	Repeat       bool
}

// simulate runs a test on the fake clock. The webhook's server is outside it, and keeps no connection open.
func simulate(t *testing.T, test func(*simulation)) {
	t.Helper()
	s := &simulation{hookStatus: http.StatusOK}
	hook := httptest.NewServer(http.HandlerFunc(s.takeMessage))
	defer hook.Close()
	catalog()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(nodetest.Epoch.Add(24 * time.Hour)))
		s.t, s.Node, s.hookURL, s.state, s.logged = t, nodetest.New(t), hook.URL, t.TempDir(), make(chan struct{}, 1)
		s.shop = s.Publish("shop").Write(100)
		defer s.killSidenote()
		test(s)
	})
}

func (s *simulation) locked(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

func (s *simulation) must(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatal(err)
	}
}

func (s *simulation) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (s *simulation) takeMessage(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.Header().Set("Connection", "close")
	var m message
	if s.run == nil || json.NewDecoder(r.Body).Decode(&m) != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if w.WriteHeader(s.hookStatus); s.hookStatus == http.StatusOK {
		s.chat = append(s.chat, m)
	}
	if s.killAtMessage {
		s.freeze()
	}
}

// RoundTrip stands in for the network between the probe and the node.
func (s *simulation) RoundTrip(r *http.Request) (*http.Response, error) {
	var running *nodetest.Running
	if s.locked(func() { running = s.running }); running == nil {
		return nil, errors.New("connection refused")
	}
	answer := httptest.NewRecorder()
	if running.ServeHTTP(answer, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return answer.Result(), nil
}

func (s *simulation) logText(text string) {
	s.locked(func() { s.log = append(s.log, text...) })
	nodetest.WriteFile(s.t, s.Dir.Log(), s.log)
	s.must(os.Chtimes(s.Dir.Log(), time.Time{}, time.Now()))
	select {
	case s.logged <- struct{}{}:
	default:
	}
}

func (s *simulation) logLine(level, message string) {
	time.Sleep(time.Millisecond)
	s.logText(nodeLine(time.Now(), level, message))
}

func (s *simulation) startNode() {
	time.Sleep(time.Millisecond)
	running := s.Hold()
	s.must(os.Chtimes(s.Dir.PIDFile(), time.Time{}, time.Now()))
	s.locked(func() { s.running = running })
	s.logLine("INFO", "Starting SpacetimeDB listening on 127.0.0.1:3000")
}

func (s *simulation) killNode() {
	s.running.Kill()
	s.locked(func() { s.running = nil })
}

// killNodeAndFailToStart leaves no pid file, since a failed start removes it.
func (s *simulation) killNodeAndFailToStart() {
	s.killNode()
	nodetest.Remove(s.t, s.Dir.PIDFile())
}

func (s *simulation) stopNode() {
	s.logLine("INFO", "Shutting down server...")
	s.killNode()
	nodetest.Remove(s.t, s.Dir.PIDFile())
}

// startSidenote joins the parts as follow does.
func (s *simulation) startSidenote() {
	s.killSidenote()
	this := &run{s.saved.position}
	s.locked(func() { s.run = this })
	tracker := incident.NewTracker(incident.Options{Catalog: catalog(), Live: true})
	pipeline, err := annotator.New(catalog(), annotator.Options{
		Engine: patterns.Go, Workers: 1, Live: true, Tracker: tracker,
	})
	s.must(err)
	sender, err := webhook.New(tracker, webhook.Options{
		URL: s.hookURL, MinSeverity: patterns.Error, Interval: 5 * time.Minute,
		OnFailure: func(error) {}, OnDrop: func(int, error) {},
	})
	s.must(err)
	announcer, err := tracker.NewAnnouncer(string(s.Dir), filepath.Join(s.state, "state.node.json"))
	s.must(err)
	probe, err := node.NewProbe("http://127.0.0.1:3000")
	s.must(err)
	probe.Client.Transport = s
	observer := observe.New(&node.Monitor{Dir: s.Dir, Probe: probe},
		check.Options{Catalog: catalog(), Created: announcer.Created, Stopped: announcer.Stopped, NoRecoveries: true}, announcer.HasRun)
	tracker.Consult(observer)
	s.must(sender.Remember(filepath.Join(s.state, "state.chat.json")))

	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { _ = observer.Run(ctx, true, tracker.Observe) })
	parts.Go(func() { _ = pipeline.Run(ctx, s, announcer, logSource{s, this}) })
	s.end = func() {
		cancel()
		parts.Wait()
		sender.Close(ctx)
		time.Sleep(time.Second) // for a round of the files that is under way
	}
}

// freeze notes what a kill would leave behind now. From then on the run reaches nobody.
func (s *simulation) freeze() {
	s.saved = saved{s.run.position, map[string][]byte{}}
	for _, name := range []string{"state.node.json", "state.chat.json"} { // the reverse of the order of saving
		s.saved.files[name], _ = os.ReadFile(filepath.Join(s.state, name))
	}
	s.run, s.killAtMessage = nil, false
}

func (s *simulation) killSidenote() {
	s.locked(func() {
		if s.run != nil {
			s.freeze()
		}
	})
	if s.end != nil {
		s.end()
		s.end = nil
	}
	for name, content := range s.saved.files {
		if nodetest.Remove(s.t, filepath.Join(s.state, name)); content != nil {
			nodetest.WriteFile(s.t, filepath.Join(s.state, name), content)
		}
	}
}

// Write makes the simulation the output.
func (s *simulation) Write(_ context.Context, events []annotator.Event) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i := range events {
		if s.run != nil {
			s.events = append(s.events, events[i].Clone())
		}
	}
	return nil
}

func (*simulation) Flush(context.Context) error { return nil }

// A logSource reads the node's log, and moves its position only past what is safe.
type logSource struct {
	*simulation
	this *run
}

func (logSource) Refresh() {}

func (s logSource) Describe(e *annotator.Event) (known bool) {
	if known = e.Replica == s.shop.Replica || e.Database == s.shop.Identity; known {
		e.Database, e.DatabaseName, e.ReplicaPath = s.shop.Identity, s.shop.Name, string(s.shop.Path)
	}
	return known
}

func (s logSource) Read(ctx context.Context, in *annotator.Intake) error {
	read := s.this.position
	in.Learn(annotator.Nodes{string(s.Dir): {Registry: s}})
	stream := in.Open(annotator.StreamInfo{
		Kind: annotator.FromFile, Path: s.Dir.Log(), Offset: read, Node: string(s.Dir), Channel: annotator.Console,
	})
	for {
		var text []byte
		s.locked(func() { text, read = s.log[read:], int64(len(s.log)) })
		_, _ = stream.Write(text)
		stream.Idle()
		safe := stream.Safe()
		if _, err := in.Sync(); err == nil {
			s.locked(func() { s.this.position = safe.Offset })
		}
		select {
		case <-s.logged:
		case <-ctx.Done():
			return nil
		}
	}
}

// expect lets a time pass, and compares what chat has been told since the last call.
func (s *simulation) expect(after time.Duration, want ...string) (told []message) {
	s.t.Helper()
	s.wait(after)
	s.locked(func() { told, s.chat = s.chat, nil })
	var got []string
	for _, m := range told {
		got = append(got, m.String())
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		s.t.Errorf("chat was told:\n%s\nwant:\n%s", got, want)
	}
	return told
}

func (m message) String() string {
	if m.State != "ongoing" {
		return m.State + ": " + m.Title
	}
	return fmt.Sprint(m.Event.Severity, ": ", m.Title)
}
