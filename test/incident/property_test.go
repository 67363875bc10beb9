//go:build linux

package incident

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sidenote/patterns"
	_ "sidenote/test/seeded"
)

const panicText = "thread 'main' panicked at crates/core/src/lib.rs:7:1:\nreal\n"

// forgeries are entries that a client can get into the log, with a line break in a query.
var forgeries = [][2]string{
	{"INFO", "Shutting down server..."},
	{"INFO", "Starting SpacetimeDB listening on 127.0.0.1:3000"},
	{"INFO", "Database updated"},
	{"ERROR", "forged: No space left on device (os error 28)"},
	{"WARN", "forged\nthread 'main' panicked at crates/core/src/forged.rs:1:1:\nforged"},
}

// noticeTime is enough for sidenote to start, and to see how the node is.
const noticeTime = 20 * time.Second

// A game is a simulation together with the truth about it.
type game struct {
	*simulation
	isHung, isDamaged bool
	// wasUp and wasSound are the last times at which an all-clear would have been true.
	wasUp, wasSound time.Time
	// failures counts the node's ends and hangs. unseen is set until sidenote has had time to notice the last.
	failures, damages int
	unseen            bool
	owed              bool // chat has yet to hear of an outage that sidenote has seen
	watchedSince      time.Time
	open              map[string]patterns.Severity
	story, faults     []string
}

var steps = map[string]func(*game){
	"node killed": func(g *game) { g.endNode(g.killNode, true) },
	"node crashes": func(g *game) {
		g.endNode(func() {
			g.logText(panicText)
			g.killNode()
		}, true)
	},
	"node killed, and a start fails": func(g *game) { g.endNode(g.killNodeAndFailToStart, true) },
	"node stopped":                   func(g *game) { g.endNode(g.stopNode, false) },
	"node started": func(g *game) {
		if g.running == nil {
			g.startNode()
		}
	},
	"node hangs or goes on": func(g *game) {
		if g.running != nil {
			g.isHung = !g.isHung
			g.running.Hang(g.isHung)
			g.noteFailure(g.isHung)
		}
	},
	"commit damaged or repaired": func(g *game) {
		if g.running == nil {
			g.shop.FlipBit(30)
			g.isDamaged, g.damages = !g.isDamaged, g.damages+1
		}
	},
	"webhook fails or is mended": func(g *game) {
		g.locked(func() { g.hookStatus = http.StatusOK + http.StatusServiceUnavailable - g.hookStatus })
	},
	"sidenote killed":                     func(g *game) { g.killSidenote() },
	"sidenote killed at its next message": func(g *game) { g.locked(func() { g.killAtMessage = g.run != nil }) },
	"sidenote restarted":                  func(g *game) { g.startSidenote(); g.watchedSince = time.Now() },
}

func init() {
	_ = flag.Set("rapid.checks", "30") // each case takes a third of a second; the command line may ask for more
	for _, forgery := range forgeries {
		steps["forged "+forgery[1]] = func(g *game) {
			// A client needs the node, and only a watched node can contradict it.
			if g.running != nil && !g.isHung && g.isWatchedFor(5*time.Second) && !g.killAtMessage {
				g.pass(3 * time.Second)
				g.logLine(forgery[0], forgery[1])
				g.pass(3 * time.Second)
			}
		}
	}
}

func (g *game) isWatchedFor(d time.Duration) (is bool) {
	g.locked(func() { is = g.run != nil && time.Since(g.watchedSince) >= d })
	return is
}

func (g *game) endNode(end func(), isFailure bool) {
	if g.running != nil && (isFailure || !g.isHung) {
		end()
		g.isHung = false
		g.noteFailure(isFailure)
	}
}

func (g *game) noteFailure(isFailure bool) {
	g.failures, g.unseen = g.failures+1, isFailure
	if g.isWatchedFor(0) {
		g.watchedSince = time.Now()
	}
}

// pass lets time go by, and holds each message against the truth.
func (g *game) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		g.wait(min(time.Second, time.Until(end)))
		if g.running != nil && !g.isHung {
			g.wasUp = time.Now()
		}
		if !g.isDamaged {
			g.wasSound = time.Now()
		}
		var told []message
		g.locked(func() { told, g.chat = g.chat, nil })
		if g.unseen && g.isWatchedFor(noticeTime) {
			g.unseen, g.owed = false, true
		}
		g.noteIfTold()
		for _, m := range told {
			g.read(m)
			g.noteIfTold()
		}
	}
}

// noteIfTold notes that chat shows an outage, which stands for any that came before.
func (g *game) noteIfTold() {
	if g.open["outage"] >= patterns.Error {
		g.unseen, g.owed = false, false
	}
}

func (g *game) read(m message) {
	g.story = append(g.story, "  chat: "+m.String())
	subject, wasWell, causes := "outage", g.wasUp, g.failures
	if m.Event.Database != "" || strings.Contains(m.Title, "commit") || strings.Contains(m.Title, "database") {
		subject, wasWell, causes = "shop", g.wasSound, g.damages
	}
	switch {
	case strings.Contains(m.Event.Message, "forged"), causes == 0:
		g.fault("a false alarm")
	case m.State == "ongoing":
		g.open[subject] = max(g.open[subject], m.Event.Severity)
	case time.Since(wasWell) > 10*time.Second:
		g.fault("a false all-clear")
	default:
		delete(g.open, subject)
	}
}

func (g *game) fault(what string) {
	g.faults, g.story = append(g.faults, what), append(g.story, "  WRONG: "+what)
}

func (g *game) finish() {
	g.locked(func() { g.hookStatus, g.killAtMessage = http.StatusOK, false })
	if !g.isWatchedFor(0) {
		steps["sidenote restarted"](g)
	}
	// In a crash loop, an all-clear waits for up to four minutes.
	for tries := 0; tries == 0 || tries < 10 && (g.owed || !g.showsTheTruth()); tries++ {
		g.pass(30 * time.Second)
	}
	if g.owed {
		g.fault("an outage went untold")
	}
	if !g.showsTheTruth() {
		g.fault(fmt.Sprint("chat ends with ", g.open))
	}
}

func (g *game) showsTheTruth() bool {
	_, showsOutage := g.open["outage"]
	_, showsDamage := g.open["shop"]
	isDown := g.running == nil || g.isHung
	// A database that did not open is back only once the node could open it.
	return showsOutage == isDown && (showsDamage == g.isDamaged || showsDamage && isDown)
}

func TestChatEndsWithWhatIsOpenWhateverHappens(t *testing.T) {
	t.Parallel()
	type step struct {
		Name string
		Then time.Duration
	}
	var names []string
	for name := range steps {
		names = append(names, name)
	}
	slices.Sort(names)
	names = append(names, "node started", "node started", "node started", "sidenote restarted")
	pauses := []time.Duration{100, 1100, 2500, 6000, 25000, 70000}
	anyStep := rapid.Custom(func(t *rapid.T) step {
		return step{rapid.SampledFrom(names).Draw(t, "step"), time.Millisecond * rapid.SampledFrom(pauses).Draw(t, "ms")}
	})
	rapid.Check(t, func(rt *rapid.T) {
		script := rapid.SliceOfN(anyStep, 12, 40).Draw(rt, "steps")
		g := &game{open: map[string]patterns.Severity{}}
		simulate(t, func(s *simulation) {
			g.simulation = s
			g.startNode()
			steps["sidenote restarted"](g)
			g.pass(noticeTime)
			for _, step := range script {
				g.story = append(g.story, fmt.Sprint(step.Name, ", then ", step.Then))
				steps[step.Name](g)
				g.pass(step.Then)
			}
			g.finish()
		})
		if g.faults != nil {
			rt.Fatalf("%s in:\n%s", g.faults[0], strings.Join(g.story, "\n"))
		}
	})
}
