//go:build linux

package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/node/nodetest"
	"sidenote/patterns"
)

// A rig steps a watcher by hand, beside a node that the test stands in for.
type rig struct {
	*testing.T
	*nodetest.Node
	running *nodetest.Running
	shop    *nodetest.Database
	state   string
	watcher *Watcher
	files   *fileWatch
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, Node: nodetest.New(t), state: filepath.Join(t.TempDir(), "state.node.json")}
	r.shop = r.Publish("shop").Write(100)
	r.Publish("arena").Write(5)
	r.restartSidenote()
	return r
}

func (r *rig) restartSidenote() {
	if r.watcher != nil {
		if err := r.watcher.file.Save(r.watcher.memory); err != nil {
			r.Fatal(err)
		}
	}
	r.watcher = NewWatcher(r.Dir, check.Options{}, r.state, func(error) {})
	r.files = newFileWatch(r.Context(), r.watcher)
}

// start runs the node as if it had started so long ago.
func (r *rig) start(age time.Duration) {
	r.running = r.Start()
	if err := os.Chtimes(r.Dir.PIDFile(), time.Time{}, time.Now().Add(-age)); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) options() check.Options {
	if r.running == nil {
		return check.Options{}
	}
	probe, err := node.NewProbe(r.running.URL)
	if err != nil {
		r.Fatal(err)
	}
	return check.Options{Probe: probe}
}

func (r *rig) stop() {
	r.running.Stop()
	r.running = nil
}

// expect takes a pulse and enough rounds for a change to be confirmed. It gives the events.
func (r *rig) expect(want ...string) (events []annotator.Event) {
	r.Helper()
	r.watcher.options.Probe = r.options().Probe
	taker := pulseTaker{dir: r.Dir, given: r.watcher.options.Probe}
	return r.expectAfter(taker.take(r.Context()), want...)
}

func (r *rig) expectAfter(p pulse, want ...string) (events []annotator.Event) {
	r.Helper()
	events = r.watcher.notePulse(p)
	for range 4 {
		r.files.liveCheck.due = time.Time{}
		events = append(events, r.files.round()...)
	}
	var got []string
	for _, e := range events {
		got = append(got, strings.TrimSpace(fmt.Sprint(e.Severity, " ", strings.TrimPrefix(e.Slug, "sidenote-"), " ", e.DatabaseName)))
	}
	if !slices.Equal(got, want) {
		r.Errorf("got  %q\nwant %q", got, want)
	}
	return events
}

func TestANodeThatEndsHangsAndIsBack(t *testing.T) {
	r := newRig(t)
	r.expect() // it has never been seen to run
	r.start(time.Hour)
	r.expect()
	r.stop()
	r.expect("info node-down")
	r.restartSidenote()
	r.expect()
	r.start(time.Minute)
	r.expect("info node-back")
	r.expectAfter(pulse{state: node.NotResponding}, "critical node-not-responding")
	r.expect("info node-back")

	crash := annotator.Event{Milestone: annotator.Crash, Title: "The disk is full", Confidence: annotator.High, Fix: "Free it."}
	_ = r.watcher.Write(t.Context(), []annotator.Event{crash})
	down := r.expectAfter(pulse{state: node.Stopped}, "critical node-down")
	if len(down) == 1 && (!strings.Contains(down[0].Message, crash.Title) || down[0].Fix != crash.Fix) {
		t.Errorf("it does not name the cause: %+v", down[0])
	}
	r.expect("info node-back")

	// A failed start removes the pid file, as a stop in good order does.
	_ = r.watcher.Write(t.Context(), []annotator.Event{{Milestone: annotator.Stop}})
	_ = r.watcher.Write(t.Context(), []annotator.Event{{Milestone: annotator.FailedStart}})
	r.expectAfter(pulse{state: node.Stopped, orderly: true}, "critical node-down")
	r.expect("info node-back")

	// After SIGTERM the pid file stays, and only systemd says that all is in order.
	_ = r.watcher.Write(t.Context(), []annotator.Event{{Milestone: annotator.Stop}})
	r.expectAfter(pulse{state: node.Stopped}, "info node-down")
	r.expect("info node-back")
	down = r.expectAfter(pulse{state: node.Stopped}, "critical node-down")
	if len(down) == 1 && (!strings.Contains(down[0].Message, "ordinary stop") ||
		!strings.HasPrefix(down[0].Fix, "If you stopped it")) {
		t.Errorf("without systemd's word, it does not allow for a stop: %+v", down[0])
	}
	r.expect("info node-back")
	r.stop()
	r.start(30 * time.Second)
	r.expect("critical node-down", "info node-back") // between two pulses
}

func TestAStartChecksEachReplicaOnlyTwice(t *testing.T) {
	r := newRig(t)
	r.files.listReplicas()
	r.files.checkReplicas(false)
	r.files.checkReplicas(false)
	r.files.visit(r.Dir.Presence) // on a large node, most replicas get their first visit only now
	if r.files.checkReplicas(false) {
		t.Error("a replica that has not changed was checked again")
	}
}

func TestAPulse(t *testing.T) {
	r := newRig(t)
	state := func() node.State {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return (&pulseTaker{dir: r.Dir, given: r.options().Probe}).take(ctx).state
	}
	stopped := state()
	r.start(time.Minute)
	r.running.Hang(true)
	hung := state()
	r.running.Hang(false)
	if got := []node.State{stopped, hung, state()}; !slices.Equal(got, []node.State{node.Stopped, node.NotResponding, node.Running}) {
		t.Errorf("got %q", got)
	}
}

func TestDamageIsToldOnceAndThenItsRepair(t *testing.T) {
	r := newRig(t)
	r.expect()
	r.shop.FlipBit(30)
	found := r.expect("critical check-commit-damaged shop")
	r.restartSidenote()
	r.expect()
	r.start(time.Minute)
	failing := r.expect("critical database-failing shop")
	if status := r.watcher.Status(); status.Databases[0].State != check.DatabaseFails || status.Databases[1].State != check.DatabaseOpens {
		t.Errorf("got %+v", status)
	}
	r.stop()
	r.shop.FlipBit(30)
	r.expect("info node-down")
	r.start(time.Minute)
	back := r.expect("info node-back", "info database-back shop")
	if !t.Failed() && (found[0].Group != failing[0].Group || back[1].Group != found[0].Group) {
		t.Errorf("they are not one problem: %s, %s, %s", found[0].Group, failing[0].Group, back[1].Group)
	}
}

func TestALostReplicaIsNotOverWhenTheNodeHasMadeANewOne(t *testing.T) {
	r := newRig(t)
	r.start(time.Hour)
	r.expect()
	away := filepath.Join(t.TempDir(), "replica")
	move := func(from, to string) {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	move(string(r.shop.Path), away)
	r.expect("critical check-starts-empty shop", "critical database-failing shop")
	r.shop.Initialize()
	r.expect()
	if state := r.watcher.Status().Databases[0].State; state != check.DatabaseEmpty {
		t.Errorf("it is %s", state)
	}
	nodetest.Remove(t, string(r.shop.Path))
	move(away, string(r.shop.Path))
	r.expect("info database-back shop")
}

func TestAFailureThatOnlyTheMetricsShow(t *testing.T) {
	r := newRig(t)
	r.start(time.Hour)
	r.running.SetMetrics(func() string {
		return r.shop.Metric("module_host_init_attempts_total", 2) + r.shop.Metric("module_host_init_failures_total", 2)
	})
	r.expect("critical database-failing shop")
	r.running.SetMetrics(func() string { return "" })
	r.expect("info database-back shop")
}

func TestCheckFindsARemovedReplicaByTheNodesLog(t *testing.T) {
	r := newRig(t)
	launch := func(at time.Time) string {
		return fmt.Sprintf("%s  INFO crates/core/src/host/host_controller.rs:912: launching module db=%s replica=%s program=1\n",
			at.Format("2006-01-02T15:04:05.000000Z"), r.shop.Identity, r.shop.Replica)
	}
	first := launch(nodetest.Epoch.Add(-time.Second))
	emptied := func(log string) bool {
		nodetest.WriteFile(t, r.Dir.Log(), log)
		report, err := check.Run(t.Context(), r.Dir, check.Options{})
		return err == nil && slices.ContainsFunc(report.Findings, func(f incident.Finding) bool { return f.Slug == check.WasEmptied })
	}
	if emptied(first + launch(nodetest.Epoch.Add(time.Hour)) + first + first) {
		t.Error("a restart, or a forged line, counts as a loss")
	}
	second := launch(r.shop.Clock.Add(-time.Second))
	nodetest.Remove(t, string(r.shop.Path))
	r.shop.Initialize()
	if future := launch(time.Now().Add(time.Hour))[:40] + "\n"; !emptied(first + future + second) {
		t.Error("the loss is not found")
	}
}

var damageRecord = &patterns.Record{Tags: []string{"damage"}}

func (r *rig) examine(e annotator.Event) string {
	w := NewWitness(r.Dir, r.options())
	w.pause = func(context.Context, time.Duration) bool { return true }
	e.Node, e.Severity, e.Confidence = string(r.Dir), patterns.Critical, annotator.High
	w.Examine(&e)
	state := annotator.EvidenceState("unchecked")
	if e.Evidence != nil {
		state = e.Evidence.State
	}
	return strings.TrimSpace(fmt.Sprint(e.Severity, " ", state, " ", e.Milestone, e.DatabaseName))
}

func TestAClaimIsLoweredOnlyWhenItIsDisprovedForItsOwnTime(t *testing.T) {
	r := newRig(t)
	now, earlier := time.Now(), time.Now().Add(-time.Hour)
	expect := func(e annotator.Event, want string) {
		t.Helper()
		if got := r.examine(e); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	damage, crash := annotator.Event{Time: now, Matched: damageRecord}, annotator.Event{After: now, Milestone: annotator.Crash}
	expect(damage, "critical absent") // no process vouches for the files
	expect(crash, "critical present crash")

	r.start(time.Minute)
	expect(damage, "warning absent")
	expect(annotator.Event{Time: earlier, After: now, Matched: damageRecord}, "warning absent") // its time is forged
	expect(annotator.Event{Time: earlier, Matched: damageRecord}, "critical absent")            // it has been repaired
	expect(crash, "warning absent")
	expect(annotator.Event{After: earlier, Milestone: annotator.Crash}, "critical absent crash")
	expect(annotator.Event{Milestone: annotator.Crash}, "critical absent crash")
	expect(annotator.Event{After: now, Milestone: annotator.FailedStart}, "critical absent failed-start")
	expect(annotator.Event{After: now, Milestone: annotator.Crash, Channel: annotator.Stderr}, "critical absent crash")
	expect(annotator.Event{Time: now, Fault: "disk-full"}, "critical absent") // it may have been full a moment ago

	r.shop.FlipBit(30)
	expect(damage, "critical present shop")
	r.shop.FlipBit(30)
	nodetest.Remove(t, r.Dir.ControlDB())
	expect(damage, "critical unchecked")
}

func TestAStormOfClaimsCostsOneLookUntilTheFilesChange(t *testing.T) {
	r := newRig(t)
	r.start(time.Minute)
	w := NewWitness(r.Dir, r.options())
	claim := func() annotator.Event {
		e := annotator.Event{
			Time: time.Now(), Node: string(r.Dir), Severity: patterns.Critical, Confidence: annotator.High, Matched: damageRecord,
		}
		w.Examine(&e)
		return e
	}
	claim()
	first := w.looks[""]
	first.expires = time.Now().Add(time.Hour)
	for range 1000 {
		claim()
	}
	if w.looks[""] != first {
		t.Error("it looked again")
	}
	r.shop.Cut(100, 0)
	r.shop.FlipBit(30)
	first.comparedAt = time.Time{}
	if e := claim(); !e.Evidence.Is(annotator.Present) || e.Severity != patterns.Critical {
		t.Errorf("the old look hides new damage: %+v", e.Evidence)
	}
}
