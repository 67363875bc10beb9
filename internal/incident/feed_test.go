package incident

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

// A chat takes a feed's updates on a made-up clock.
type chat struct {
	*Feed
	now  time.Time
	said []string
}

func newChat() *chat {
	return &chat{Feed: NewFeed(FeedOptions{MinSeverity: patterns.Error, Interval: 5 * time.Minute}), now: at(0)}
}

func (c *chat) add(events ...annotator.Event) {
	for _, e := range events {
		e.Time = c.now
		c.Add(&e, c.now)
	}
}

func (c *chat) wait(d time.Duration) {
	for end := c.now.Add(d); ; {
		for u, ok := c.Next(c.now); ok; u, ok = c.Next(c.now) {
			c.said = append(c.said, u.Heading())
			c.Done(u, true, c.now)
		}
		due := c.Due()
		if due.IsZero() || due.After(end) {
			c.now = end
			return
		}
		c.now = due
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
	start = annotator.Event{Milestone: annotator.Start, Unselected: true}
	down  = OwnEvent(NodeDown, patterns.Critical, "Down", "", "")
	back  = OwnEvent(NodeBack, patterns.Info, "Back", "", "")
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

	c.add(OwnEvent(NodeDown, patterns.Info, "Stopped", "", ""))
	c.wait(time.Minute)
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
	unchecked, present := known("Unchecked", patterns.Critical), known("Present", patterns.Critical)
	present.Evidence = &annotator.Evidence{State: annotator.Present}
	c := newChat()
	c.add(unchecked, unchecked, present, present)
	c.wait(24 * time.Hour)
	c.expect(t, "critical: Unchecked", "critical: Present", "critical: Present, 1 more time",
		"critical: Unchecked, 1 more time", "no longer logged: Unchecked")
	c.add(start) // which repairs no file
	c.wait(time.Hour)
	c.expect(t)
	c.add(present, OverEvent("Present", "Gone."))
	c.wait(time.Hour)
	c.expect(t, "over: Present")
	c.add(present)
	c.wait(time.Second)
	c.expect(t, "critical: Present")
}

func TestAStartThatFailsEndsNoOutage(t *testing.T) {
	c := newChat()
	c.add(down)
	c.wait(time.Minute)
	c.add(start)
	c.wait(time.Hour)
	c.expect(t, "critical: Down")
}

func TestAQuickRestartAfterACrashIsOneOutage(t *testing.T) {
	c := newChat()
	c.add(crash("Full"), start)
	c.wait(2 * time.Second)
	c.add(down, back)
	c.wait(time.Hour)
	c.expect(t, "critical: The node crashed: Full", "over: The node is back (was: The node crashed: Full)")
}

func TestTheCauseOfAnOutageIsToldOnlyIfItOutlastsIt(t *testing.T) {
	finding := OwnEvent("check-full", patterns.Critical, "Still full", "", "")
	finding.Group, finding.Evidence = "Full", &annotator.Evidence{State: annotator.Present}
	for _, mended := range []bool{true, false} {
		c := newChat()
		c.add(crash("Full"), finding)
		c.wait(time.Minute)
		c.add(back)
		c.wait(8 * time.Second)
		want := []string{"critical: The node crashed: Full", "over: The node is back (was: The node crashed: Full)"}
		if mended {
			c.add(OverEvent("Full", "Gone."))
		} else {
			want = append(want, "critical: Still full")
		}
		c.wait(time.Hour)
		c.expect(t, want...)
	}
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

	c = newChat()
	panicked.Unselected = true // muted
	c.add(panicked, trap)
	c.wait(time.Hour)
	c.expect(t)
}

func TestTheNodesErrorsGoBeforeAFloodFromAModule(t *testing.T) {
	c, dropped := newChat(), 0
	c.options.MaxQueue, c.options.OnDrop = 100, func(events int) { dropped += events }
	for i := range 20_000 {
		e := known(fmt.Sprint(i), patterns.Error)
		e.InModule = true
		c.add(e)
	}
	c.add(known("Node", patterns.Error))
	c.wait(0)
	c.said = nil
	c.wait(time.Second)
	if c.said[0] != "error: Node" || len(c.topics) > 200 || dropped < 19_000 {
		t.Errorf("first %q; %d topics, %d dropped", c.said[0], len(c.topics), dropped)
	}
}

func TestAnErrorThatKeepsComingBackIsCountedLessAndLess(t *testing.T) {
	refusal := annotator.Event{
		Message: "no gold", Group: "g", Severity: patterns.Error, Level: annotator.LevelError, InModule: true, Function: "buy",
	}
	c := newChat()
	for range 24 * 6 {
		c.add(refusal)
		c.wait(10 * time.Minute)
	}
	if len(c.said) > 9 || c.said[0] != "error: no gold" || c.said[1] != "error: no gold, 1 more time" {
		t.Errorf("said %q", c.said)
	}
}

func TestARestartTellsNothingAgain(t *testing.T) {
	first := newChat()
	first.add(down, known("Error", patterns.Error))
	first.wait(time.Second)
	first.expect(t, "critical: Down", "error: Error")
	stored, err := json.Marshal(first.Memory(first.now))
	var memory Memory
	if err != nil || json.Unmarshal(stored, &memory) != nil {
		t.Fatal(string(stored), err)
	}
	c := newChat()
	c.Restore(memory, c.now)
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
