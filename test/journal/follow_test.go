//go:build linux && cgo

package journal

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coreos/go-systemd/v22/journal"

	"sidenote/annotator"
	"sidenote/test/internal/binary"
)

func followNode(t *testing.T, args ...string) *sidecar {
	return newSidecar(t, own(append(args, "--unit", "spacetimedb")...)...).start()
}

func TestRestartsRepeatAndSkipNothing(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		node, other := j.service("spacetimedb"), j.service("other")
		node.jam(900, 901)
		j.await("cog 901")
		s := followNode(t)
		s.stop() // before any record of the node: the end of the first start must be kept
		for n := 1; n < 40; n += 10 {
			node.jam(n, n+4)
			other.jam(500, 505)
			s.start()
			node.jam(n+5, n+9)
			s.awaitWidget(n + 9)
			s.stop()
		}
		expect(t, s.events(), "1-40")

		all := followNode(t, "--from", "start", "--host", "here")
		all.awaitWidget(40)
		followed := all.events()
		expect(t, followed, "900-901 1-40")
		for i := range followed {
			followed[i].Host = ""
		}
		if replayed := replay(t, own("--identifier", "spacetimedb")...); !reflect.DeepEqual(followed, replayed) {
			t.Errorf("follow gave\n%+v\nand replay\n%+v", followed, replayed)
		}
		if e := followed[0]; e.Source.Unit != "spacetimedb.service" || e.Source.Cursor == "" || e.Fix != "Oil the widget." {
			t.Errorf("got %+v", e)
		}
	})
}

// churn logs numbered errors while the journal rotates and the sidecar is interrupted, over and over.
func churn(j *journald, s *sidecar, interrupt func()) {
	j.ctl("--flush")
	node := j.service("spacetimedb")
	for n := 0; n < 10000; n += 1000 {
		node.jam(n+1, n+500)
		j.ctl("--rotate")
		s.awaitWidget(n + 1)
		node.jam(n+501, n+1000)
		interrupt()
	}
	s.awaitWidget(10000)
	s.stop()
}

// numbers gives each event's first appearance. A starved machine may pause a
// writer within an entry, which then ends early, so the second lines are not compared.
func numbers(t *testing.T, events []annotator.Event, repeatsAllowed bool) string {
	ids := map[string]string{}
	var firsts []annotator.Event
	for _, e := range events {
		n := e.Captures.Get("number")
		if id, seen := ids[n]; !seen || !repeatsAllowed {
			ids[n], e.Message = e.ID, fmt.Sprintf("widget %s jammed\n  at cog %[1]s", n)
			firsts = append(firsts, e)
		} else if id != e.ID {
			t.Errorf("widget %s came as %s and as %s", n, id, e.ID)
		}
	}
	return outline(firsts)
}

func TestRotationsAndStopsInABacklog(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		s := followNode(t)
		churn(j, s, func() { s.stop(); s.start() })
		if got := numbers(t, s.events(), false); got != "1-10000" {
			t.Errorf("got %.2000s", got)
		}
	})
}

func TestKillLosesNothing(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		s := followNode(t)
		churn(j, s, func() { s.kill(); s.start() })
		if got := numbers(t, s.events(), true); got != "1-10000" {
			t.Errorf("got %.2000s", got)
		}
	})
}

func TestVacuumIsAGapOnlyIfItTookUnreadRecords(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		node := j.service("spacetimedb")
		vacuum := func() {
			j.ctl("--rotate")
			j.ctl("--vacuum-size=1")
		}
		s := followNode(t)
		node.jam(1, 5)
		s.awaitWidget(5)
		j.ctl("--rotate")
		node.jam(6, 7)
		s.awaitWidget(7)
		j.ctl("--vacuum-size=1")
		node.jam(8, 10)
		s.awaitWidget(10)

		s.stop()
		node.jam(11, 15)
		j.await("cog 15")
		vacuum()
		node.jam(16, 20)
		s.start().awaitWidget(20)

		s.signal(syscall.SIGSTOP) // a slow reader, which has the files open
		_, err := syscall.Wait4(s.process.Process.Pid, nil, syscall.WUNTRACED, nil)
		must(t, err)
		node.jam(21, 25)
		j.await("cog 25")
		vacuum()
		node.jam(26, 30)
		s.signal(syscall.SIGCONT)
		s.awaitWidget(30)
		expect(t, s.events(), "1-10 "+gapSlug+" 16-20 "+gapSlug+" 26-30")

		descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.process.Process.Pid))
		must(t, err)
		eventually(t, "deleted files are let go", func() bool {
			return !slices.ContainsFunc(descriptors, func(path string) bool {
				target, _ := os.Readlink(path) // it may have been closed
				return strings.HasSuffix(target, "(deleted)")
			})
		})
	})
}

// A vacuum wipes a file even under a reader that is halfway through it.
func TestVacuumUnderAReaderThatIsHeldBack(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		node := j.service("spacetimedb")
		for n := 1; n <= 5000; n++ {
			node.print(jammed(time.Now(), n) + strings.Repeat("2026-03-01T10:00:00.000000Z  INFO a.rs:1: filler", 40) + "\n")
		}
		j.await("cog 5000")
		follow := exec.Command(binary.Path(), own("follow", "--unit", "spacetimedb", "--from", "start", "--state", t.TempDir())...)
		follow.Env = append(os.Environ(), "GOMAXPROCS=1") // few blocks in flight
		stdout, err := follow.StdoutPipe()
		must(t, cmp.Or(err, follow.Start()))
		lines := bufio.NewScanner(stdout)
		lines.Scan()
		j.ctl("--rotate")
		j.ctl("--vacuum-size=1")
		node.jam(5001, 5005)
		events := parse(t, lines.Text())
		for !strings.Contains(lines.Text(), "widget 5005") && lines.Scan() {
			events = append(events, parse(t, lines.Text())...)
		}
		// The entry before the gap may have lost its second line.
		if got := outline(events); !regexp.MustCompile(`^1-\d+ ("widget \d+ jammed" )?` + gapSlug + ` 5001-5005$`).MatchString(got) {
			t.Errorf("got %.2000s", got)
		}
	})
}

// A quiet node's last record is vacuumed long before the journal's.
func TestQuietNodeHasNoGap(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		node, other := j.service("spacetimedb"), j.service("other")
		s := followNode(t)
		node.jam(1, 2)
		s.awaitWidget(2)
		j.ctl("--rotate")
		other.print("busy\n")
		j.await("busy")
		_, cursor, _ := strings.Cut(strings.TrimSpace(j.ctl("-n", "1", "--show-cursor")), "-- cursor: ")
		eventually(t, "the position is past the other's record", func() bool {
			s.stop() // which saves the position, as half a minute of quiet would
			s.start()
			return strings.Contains(s.read("state.json"), cursor)
		})
		s.stop()
		j.ctl("--vacuum-size=1")
		node.jam(3, 4)
		s.start().awaitWidget(4)
		expect(t, s.events(), "1-4")
	})
}

// At boot, journald moves its records from /run to /var, which changes their cursors.
func TestFlushAndRestartOfJournald(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		node := j.service("spacetimedb")
		s := followNode(t)
		node.jam(1, 50)
		s.awaitWidget(50)
		s.stop()
		node.jam(51, 60)
		j.await("cog 60")
		j.ctl("--flush")
		s.start().awaitWidget(60)
		j.stop()
		j.start()
		j.service("spacetimedb").jam(61, 70)
		s.awaitWidget(70)
		expect(t, s.events(), "1-70")
	})
}

func TestFlushWhileFollowing(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		node := j.service("spacetimedb")
		s := followNode(t)
		node.jam(1, 300)
		s.awaitWidget(300)
		node.jam(301, 350)
		j.ctl("--flush")
		node.jam(351, 400)
		s.awaitWidget(400)
		expect(t, s.events(), "1-400")
	})
}

func TestForeignCursor(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.service("spacetimedb").jam(1, 3)
		j.await("cog 3")
		id := strings.Repeat("ab", 16)
		for cursor, want := range map[string]string{
			fmt.Sprintf("s=%s;i=9;b=%[1]s;m=9;t=%x;x=9", id, time.Now().AddDate(9, 0, 0).UnixMicro()): gapSlug + " 1-3",
			fmt.Sprintf("s=%s;i=9;b=%[1]s;m=9;t=9;x=9", id):                                           gapSlug + " 1-3",
			"nonsense": "1-3",
		} {
			s := followNode(t)
			s.stop()
			state := regexp.MustCompile(`"cursor":"[^"]*"`).ReplaceAllString(s.read("state.json"), `"cursor":"`+cursor+`"`)
			write(t, filepath.Join(s.dir, "state.json"), state)
			s.start().awaitWidget(3)
			expect(t, s.events(), want)
			if cursor == "nonsense" {
				contains(t, s.read("stderr"), `"nonsense" is not a journal cursor`)
			}
		}
	})
}

func TestLongAndIdenticalLines(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		node := j.service("spacetimedb")
		s := followNode(t)
		long := "Error: " + strings.Repeat("x", 200<<10) + " the belt snapped"
		node.print(long + "\n" + strings.Repeat("Error: a cog is worn\n", 3))
		eventually(t, "four events are out", func() bool { return strings.Count(s.read("events"), "\n") == 4 })
		must(t, journal.Send(long, journal.PriErr, map[string]string{"UNIT": "spacetimedb.service"}))
		eventually(t, "five events are out", func() bool { return strings.Count(s.read("events"), "\n") == 5 })
		events := s.events()
		expect(t, events, "belt-snapped cog-worn cog-worn cog-worn belt-snapped")
		if !strings.HasSuffix(long, events[0].Message) || len(events[0].Message) < 200<<10 || events[4].Message != events[0].Message {
			t.Errorf("%d bytes came as %d and %d", len(long), len(events[0].Message), len(events[4].Message))
		}
	})
}

func TestSuppressedMessagesAreAnEvent(t *testing.T) {
	withJournald(t, "RateLimitIntervalSec=1s\nRateLimitBurst=10\n", func(j *journald) {
		node := j.service("spacetimedb")
		byUnit, byIdentifier := newSidecar(t, "--unit", "spacetimedb").start(), newSidecar(t, "--identifier", "spacetimedb").start()
		node.print(strings.Repeat("chatter\n", 1000))
		eventually(t, "both report it", func() bool {
			node.print("more\n") // the notice comes with the unit's next message
			return byUnit.read("events") != "" && byIdentifier.read("events") != ""
		})
		for _, s := range []*sidecar{byUnit, byIdentifier} {
			s.stop()
			expect(t, s.events()[:1], "journald-suppressed-messages")
		}
	})
}
