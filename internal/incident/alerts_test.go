package incident

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/patterns"
)

// A chat takes a tracker's changes on a made-up clock. No node is observed.
type chat struct {
	*Alerts
	now  time.Time
	said []string
}

func (c *chat) Now() time.Time                     { return c.now }
func (*chat) After(time.Duration) <-chan time.Time { return nil }

func newChat() *chat {
	c := &chat{now: at(0)}
	c.Alerts = NewTracker(Options{Live: true, Clock: c}).NewAlerts(AlertOptions{Min: patterns.Error, Interval: 5 * time.Minute})
	return c
}

func (c *chat) add(events ...annotator.Event) {
	for _, e := range events {
		c.now = c.now.Add(time.Microsecond)
		e.Time = c.now
		c.tracker.Add(&e)
	}
}

func (c *chat) wait(d time.Duration) {
	for end := c.now.Add(d); ; c.now = c.now.Add(min(time.Second, end.Sub(c.now))) {
		for change, ok := c.Next(); ok; change, ok = c.Next() {
			c.said = append(c.said, change.Heading)
			c.Sent(change)
		}
		if !c.now.Before(end) {
			return
		}
	}
}

func (c *chat) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(c.said, want) {
		t.Errorf("said %q\nwant %q", c.said, want)
	}
	c.said = nil
}

func known(title string, severity patterns.Severity) annotator.Event {
	return annotator.Event{Slug: title, Title: title, Group: title, Severity: severity, Confidence: annotator.High}
}

var (
	start = annotator.Event{Milestone: annotator.Start}
	down  = OwnEvent(NodeDown, patterns.Critical, "Down", "", "")
	back  = endingEvent(NodeBack, "Back", "")
)

func crash(title string) annotator.Event {
	e := known(title, patterns.Critical)
	e.Milestone = annotator.Crash
	return e
}

func TestAnOutageIsToldOnceAndClosed(t *testing.T) {
	c := newChat()
	c.add(crash("Full"))
	c.wait(time.Second)
	c.add(down)
	c.wait(24 * time.Hour)
	c.expect(t, "critical: The node crashed: Full")
	c.add(start, back)
	c.wait(10 * time.Second)
	c.expect(t, "over: The node is back (was: The node crashed: Full)")

	stopped := OwnEvent(NodeDown, patterns.Info, "Stopped", "", "")
	c.add(stopped)
	c.wait(50 * time.Second)
	c.add(back)
	c.wait(time.Hour)
	c.expect(t)
	c.add(stopped)
	c.wait(70 * time.Second)
	c.add(back)
	c.wait(24 * time.Hour)
	c.expect(t, "info: Stopped", "over: The node is back (was: Stopped)")
}

func TestACrashLoopDoesNotFlap(t *testing.T) {
	for period, most := range map[time.Duration]int{3 * time.Second: 6, 30 * time.Second: 12} {
		c := newChat()
		for range time.Hour / (period + time.Second) {
			c.add(crash("Full"), down)
			c.wait(time.Second)
			c.add(start, back)
			c.wait(period)
		}
		c.wait(time.Hour)
		if n := len(c.said); n < 2 || n > most || c.said[n-1] != "over: The node is back (was: The node crashed: Full)" {
			t.Errorf("up for %s at a time: %q", period, c.said)
		}
	}
}

func TestACriticalProblemNeverHasTheLastWord(t *testing.T) {
	unchecked := known("Unchecked", patterns.Critical)
	c := newChat()
	c.add(unchecked, unchecked)
	c.wait(time.Hour)
	c.expect(t, "critical: Unchecked", "critical: Unchecked, 1 more time", "no longer logged: Unchecked")
	c.add(unchecked, start)
	c.wait(10 * time.Second)
	c.expect(t, "critical: Unchecked", "no longer logged: Unchecked")
}

func TestTroubleOfSidenotesOwnIsToldWhileItLasts(t *testing.T) {
	c, trouble := newChat(), OwnEvent("sidenote-output-stalled", patterns.Critical, "Stalled", "", "")
	for range 3 {
		c.tracker.Trouble(trouble, true)
		c.wait(time.Hour)
	}
	c.expect(t, "critical: Stalled")
	c.tracker.Trouble(trouble, false)
	c.wait(10 * time.Second)
	c.expect(t, "over: Stalled")
}

func TestAQuickRestartAfterACrashIsOneOutage(t *testing.T) {
	c := newChat()
	c.add(crash("Full"), start)
	c.wait(2 * time.Second)
	c.add(down, back)
	c.wait(time.Hour)
	c.expect(t, "critical: The node crashed: Full", "over: The node is back (was: The node crashed: Full)")
}

func TestOneFailureIsOneMessage(t *testing.T) {
	trap, panicked := known("Trap", patterns.Error), known("Panic", patterns.Error)
	trap.Trap, trap.Function, panicked.Function, panicked.Level = true, "heal", "heal", annotator.LevelPanic
	c := newChat()
	c.add(panicked)
	c.wait(100 * time.Millisecond)
	c.add(trap)
	c.wait(time.Second)
	c.add(trap, trap) // in a storm, their panics may be read much later
	c.wait(time.Hour)
	c.expect(t, "error: Panic")
	c.add(trap) // such as that of spent energy
	c.wait(time.Hour)
	c.expect(t, "error: Trap")

	c = newChat()
	c.tracker.options.Select.Mute = []string{"Panic"}
	c.add(panicked, trap)
	c.wait(time.Hour)
	c.expect(t)
}

// The node tells of spent energy only for a call over HTTP, so a later trap may be the only word of it.
func TestATrapIsLeftOutOnlyBesideItsSpentEnergy(t *testing.T) {
	trap, spent := known("Trap", patterns.Error), known("Energy", patterns.Error)
	trap.Trap, trap.Function, spent.Fault = true, "spin", energyExhausted
	c := newChat()
	c.add(trap, spent)
	c.wait(time.Hour)
	c.expect(t, "error: Energy")
	c.add(trap)
	c.wait(time.Hour)
	c.expect(t, "error: Trap")
}

func TestTheNodesErrorsGoBeforeAFloodFromAModule(t *testing.T) {
	c := newChat()
	c.options.MaxQueue = 100
	for i := range 20_000 {
		e := known(fmt.Sprint(i), patterns.Error)
		e.InModule = true
		c.add(e)
	}
	c.add(known("Node", patterns.Error))
	c.wait(0)
	c.said = nil
	c.wait(time.Second)
	if dropped := c.Dropped()[errQueueFull]; c.said[0] != "error: Node" || len(c.byKey) > 200 || dropped < 19_000 {
		t.Errorf("first %q; %d alerts, %d dropped", c.said[0], len(c.byKey), dropped)
	}
}

func TestARefusalIsAWarningAndIsCountedLessAndLess(t *testing.T) {
	refusal := annotator.Event{
		Message: "no gold", Group: "g", Severity: patterns.Error, Level: annotator.LevelError, InModule: true, Function: "buy",
	}
	c := newChat()
	c.add(refusal)
	c.wait(time.Hour)
	c.expect(t)
	c.options.Min = patterns.Warning
	for range 24 * 6 {
		c.add(refusal)
		c.wait(10 * time.Minute)
	}
	if len(c.said) > 9 || c.said[0] != "error: no gold" || c.said[1] != "error: no gold, 1 more time" {
		t.Errorf("said %q", c.said)
	}
}

func TestARestartTellsNothingAgain(t *testing.T) {
	first, c, path := newChat(), newChat(), filepath.Join(t.TempDir(), "state.chat.json")
	if err := first.Remember(path); err != nil {
		t.Fatal(err)
	}
	first.add(down, known("Error", patterns.Error))
	first.wait(time.Second)
	first.expect(t, "critical: Down", "error: Error")
	if c.now = first.now; c.Remember(path) != nil {
		t.Fatal("the state does not open")
	}
	c.add(known("Error", patterns.Error), back)
	c.wait(time.Hour)
	c.expect(t, "over: The node is back (was: Down)", "error: Error, 1 more time")
}

func TestMergeTemplates(t *testing.T) {
	for _, c := range [][3]string{
		{"ash cannot afford sword", "Sir Bob cannot afford iron shield", "{} cannot afford {}"},
		{"{} cannot afford sword", "bo cannot afford sword", "{} cannot afford sword"},
		{"no such item", "no such item here", "no such {}"},
		{"one thing", "another matter", "one thing"},
	} {
		if got := mergeTemplates(c[0], c[1]); got != c[2] {
			t.Errorf("%q and %q: got %q", c[0], c[1], got)
		}
	}
}

func TestTroubleThatIsOverMayBePruned(t *testing.T) {
	c := newChat()
	stalled := OwnEvent("stalled", patterns.Critical, "Stalled", "", "")
	c.tracker.Trouble(stalled, true)
	c.wait(time.Second)
	c.tracker.Trouble(stalled, false)
	c.wait(time.Second)
	for i := range 4 * maxProblems {
		c.add(known(fmt.Sprint(i), patterns.Warning))
	}
	c.wait(time.Minute)
	c.expect(t, "critical: Stalled", "over: Stalled")
}

func TestAFullDiskThatSidenoteAndTheNodeBothShowIsOneAlertAndEnds(t *testing.T) {
	c := newChat()
	full := OwnEvent("own", patterns.Critical, "Full", "", "")
	full.Group = annotator.GroupOf(diskFull, "")
	observeFor := func(d time.Duration, findings ...check.Finding) {
		for end := c.now.Add(d); c.now.Before(end); c.wait(2 * time.Second) {
			c.tracker.Trouble(full, findings != nil)
			c.tracker.Observe(&check.Observation{At: c.now, FilesAt: c.now, Findings: findings,
				Node: check.Node{Status: node.Status{Presence: node.Presence{State: node.Running}, Answered: true}}})
		}
	}
	observeFor(time.Minute, check.Finding{Slug: "check-disk-full", Fault: diskFull, Severity: patterns.Critical})
	c.expect(t, "critical: Full")
	observeFor(time.Minute)
	c.expect(t, "over: Full")
}
