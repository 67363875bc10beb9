//go:build linux

package incident

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sidenote/test/nodetest"
)

// openGame gives the running node a game's metrics.
func (s *simulation) openGame() *nodetest.Game {
	game := s.shop.NewGame()
	s.running.SetMetrics(game.Text)
	return game
}

func (s *simulation) eachSecond(seconds int, do func()) {
	for range seconds {
		do()
		s.wait(time.Second)
	}
}

func TestAFrozenDatabasePagesWithin15Seconds(t *testing.T) {
	for phase := range 6 {
		t.Run(fmt.Sprint(phase), func(t *testing.T) {
			watch(t, func(s *simulation) {
				game := s.openGame()
				s.eachSecond(30+phase, game.Play)
				game.Begin("spin", 1, 0)
				game.Wait(1)
				if told := s.expect(15*time.Second, "critical: The database is frozen"); len(told) == 1 && told[0].Event.Function != "spin" {
					t.Errorf("it blames %q", told[0].Event.Function)
				}
				s.logLine("WARN", `Wasm has been running for 16s funcall="spin" database=Identity(`+s.shop.Identity+")")
				if got := s.lastEvent(); got != "warning, present: The database is frozen" {
					t.Errorf("the log's entry is %q", got)
				}
				s.startSidenote()
				s.expect(time.Minute)
				s.running.SetMetrics(func() string { return "Bad Gateway" })
				s.expect(time.Minute)

				s.running.SetMetrics(game.Text)
				game.Finish("spin", 1, 2*time.Minute, false)
				game.Wait(-1)
				s.eachSecond(12, game.Play)
				s.expect(0, "over: The database is frozen")
				s.eachSecond(120, game.Play)
				s.expect(0)
			})
		})
	}
}

func TestAForgedLongCallFreezesNothing(t *testing.T) {
	watch(t, func(s *simulation) {
		s.openGame()
		s.eachSecond(60, func() {
			s.logLine("WARN", `Wasm has been running for 16s funcall="spin" database=Identity(`+s.shop.Identity+")")
		})
		s.expect(time.Minute)
	})
}

func TestAStoppedScheduleIsOpenUntilItRunsAgain(t *testing.T) {
	watch(t, func(s *simulation) {
		const stopped = "A scheduled reducer has stopped"
		game := s.openGame()
		tick := func() { game.Tick(20, time.Millisecond, 0) }
		s.eachSecond(30, game.Play)
		nodetest.WriteFile(t, s.shop.Path.ModuleLogs()+time.Now().UTC().Format("/2006-01-02.log"), fmt.Sprintf(
			`{"level":"Panic","ts":%d,"filename":"src/lib.rs","line_number":77,"function":"wave","message":"token=abc"}`+"\n", time.Now().UnixMicro()))
		game.Wave(false, true)
		s.eachSecond(20, tick)
		for _, m := range s.expect(0, "error: "+stopped) {
			if !strings.Contains(m.Event.Message, "panicked at src/lib.rs:77") || strings.Contains(m.Event.Message, "abc") {
				t.Error(m.Event.Message)
			}
		}
		game.Begin("<update_database>", 1, 0)
		game.Set("scheduled_function_delay_seconds_count", 0, "function", "wave")
		s.logLine("INFO", "Database updated, "+s.shop.Identity)
		s.eachSecond(60, tick)

		s.killSidenote()
		s.stopNode()
		s.startNode()
		game = s.openGame()
		s.startSidenote()
		s.eachSecond(120, tick)
		s.expect(0)

		s.eachSecond(25, game.Play)
		s.expect(0, "over: "+stopped)
	})
}
