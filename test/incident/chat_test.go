//go:build linux

package incident

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sidenote/test/nodetest"
)

const (
	nodeIsDown = "critical: The node is down"
	nodeIsBack = "over: The node is down"
	damaged    = "A damaged commit keeps the database from opening"
	emptied    = "The database was started empty, and its earlier rows are gone"
	// moment is enough for chat to hear of anything that is told at once.
	moment = 20 * time.Second
)

// watch simulates a healthy node that sidenote has been watching for a while.
func watch(t *testing.T, test func(*simulation)) {
	t.Helper()
	t.Parallel()
	simulate(t, func(s *simulation) {
		s.startNode()
		s.startSidenote()
		s.expect(2 * time.Minute)
		test(s)
	})
}

// lastEvent gives the severity, the evidence and the title of the last event that was not sidenote's own.
func (s *simulation) lastEvent() (summary string) {
	s.wait(5 * time.Second)
	s.locked(func() {
		for _, e := range s.events {
			if e.Source.Path == s.Dir.Log() && e.Evidence != nil {
				summary = fmt.Sprint(e.Severity, ", ", e.Evidence.State, ": ", e.Title)
			}
		}
		s.events = nil
	})
	return summary
}

func TestAStopIsToldOnlyIfItLasts(t *testing.T) {
	watch(t, func(s *simulation) {
		for _, away := range []time.Duration{0, 3 * time.Second, 50 * time.Second} {
			s.stopNode()
			s.wait(away)
			s.startNode()
			s.expect(2 * time.Minute)
		}
		s.stopNode()
		s.expect(time.Hour, "info: The node was stopped")
		s.startNode()
		s.expect(moment, "over: The node was stopped")
	})
}

func TestAPanicDuringAStopIsNoCrash(t *testing.T) {
	watch(t, func(s *simulation) {
		s.logLine("INFO", "Shutting down server...")
		s.logText(panicText)
		s.stopNode()
		s.startNode()
		s.expect(time.Hour)

		s.logText(panicText)
		s.killNode()
		s.expect(time.Hour, "critical: The node crashed: real")
	})
}

func TestANodeThatHangsIsToldAndSoIsItsEnd(t *testing.T) {
	watch(t, func(s *simulation) {
		s.running.Hang(true)
		s.expect(moment, "critical: The node does not answer")
		s.running.Hang(false)
		s.expect(moment, "over: The node does not answer")
	})
}

func TestAnOutageOutlastsAFailingWebhookAndARestart(t *testing.T) {
	watch(t, func(s *simulation) {
		s.locked(func() { s.hookStatus = http.StatusServiceUnavailable })
		s.killNode()
		s.wait(time.Hour)
		s.startSidenote()
		s.expect(moment)
		s.locked(func() { s.hookStatus = http.StatusOK })
		s.expect(2*time.Minute, nodeIsDown)
	})
}

func TestAKillOfSidenoteBeforeTheAllClearLosesNeitherItNorTheNextOutage(t *testing.T) {
	watch(t, func(s *simulation) {
		s.killNode()
		s.expect(moment, nodeIsDown)
		s.startNode()
		s.expect(4 * time.Second)
		s.startSidenote()
		s.expect(moment, nodeIsBack)
		s.killNode()
		s.expect(moment, nodeIsDown)
	})
}

func TestAnAllClearThatMayHaveGoneOutIsTakenBack(t *testing.T) {
	watch(t, func(s *simulation) {
		s.killNode()
		s.expect(moment, nodeIsDown)
		s.locked(func() { s.killAtMessage = true })
		s.startNode()
		s.expect(moment, nodeIsBack)
		s.killNode()
		s.startSidenote()
		s.expect(moment, nodeIsDown)
	})
}

func TestAForgedStopDoesNotExcuseAKill(t *testing.T) {
	watch(t, func(s *simulation) {
		for _, away := range []time.Duration{0, moment} {
			s.logLine("INFO", "Shutting down server...")
			s.wait(15 * time.Second)
			s.killNode()
			s.wait(away)
			s.startNode()
			s.expect(10*time.Minute, nodeIsDown, nodeIsBack)
		}
	})
}

func TestAClaimThatTheNodeContradictsIsAWarning(t *testing.T) {
	watch(t, func(s *simulation) {
		for line, want := range map[string]string{
			"failed to write: No space left on device (os error 28)":                     "warning, absent: Not confirmed: ",
			"accept error: Too many open files (os error 24)":                            "warning, absent: Not confirmed: ",
			"forged\n" + panicText:                                                       "warning, absent: A false alarm: ",
			s.shop.Path.Commitlog() + ": invalid commit in segment 0: checksum mismatch": "warning, absent: A false alarm: ",
		} {
			s.logLine("WARN", strings.TrimSpace(line))
			contains(s.t, s.lastEvent(), want)
		}
		s.expect(time.Hour)

		// A storm of false claims must not hide a true one.
		s.shop.FlipBit(30)
		s.logText(damageLine(time.Now(), s.shop))
		contains(s.t, s.lastEvent(), "critical, present: "+damaged)
	})
}

func TestTheAllClearSaysWhatIsStillWrong(t *testing.T) {
	watch(t, func(s *simulation) {
		s.killNode()
		s.expect(moment, nodeIsDown)
		s.shop.FlipBit(30)
		s.expect(moment, "critical: "+damaged)
		s.startSidenote()
		s.startNode()
		for _, m := range s.expect(time.Minute, nodeIsBack) {
			contains(s.t, m.Event.Message, "Still wrong: "+damaged+" (database shop).")
		}
		s.stopNode()
		s.shop.FlipBit(30)
		s.startNode()
		s.expect(time.Minute, "over: "+damaged)
	})
}

func TestALostReplicaIsNotOverWhenTheNodeHasMadeANewOne(t *testing.T) {
	watch(t, func(s *simulation) {
		away := filepath.Join(s.t.TempDir(), "replica")
		s.must(os.Rename(string(s.shop.Path), away))
		s.expect(moment, "critical: The database starts empty")
		s.shop.Clock = time.Now()
		s.shop.Initialize()
		s.expect(time.Hour, "critical: "+emptied)
		nodetest.Remove(s.t, string(s.shop.Path))
		s.must(os.Rename(away, string(s.shop.Path)))
		s.expect(moment, "over: "+emptied)
	})
}

func TestASnapshotThatExistsIsHarmlessOnlyIfTheNodeHasJustWrittenIt(t *testing.T) {
	watch(t, func(s *simulation) {
		line := "database=" + s.shop.Identity + " SnapshotWorker: File exists (os error 17)"
		s.must(os.Chtimes(s.shop.SnapshotPath(0), time.Time{}, time.Now()))
		s.logLine("WARN", line)
		contains(s.t, s.lastEvent(), "info, absent: ")
		s.stopNode()
		s.startNode()
		s.expect(moment)
		s.logLine("WARN", line)
		s.expect(moment, "critical: The database may have lost its commitlog and started empty")
	})
}

func TestAFailureThatOnlyTheMetricsShowEndsWithItsDatabase(t *testing.T) {
	watch(t, func(s *simulation) {
		s.running.SetMetrics(func() string {
			return s.shop.Metric("module_host_init_attempts_total", 2) + s.shop.Metric("module_host_init_failures_total", 2)
		})
		s.expect(moment, "critical: The database does not open")
		s.stopNode()
		s.startNode()
		s.expect(time.Hour) // no client has tried it since
		s.shop.Delete()
		for _, m := range s.expect(moment, "over: The database does not open") {
			contains(s.t, m.Event.Message, "has been deleted")
		}
	})
}

func TestAFailureThatOnlyTheMetricsShowEndsWithAnOpening(t *testing.T) {
	watch(t, func(s *simulation) {
		s.running.SetMetrics(func() string { return s.shop.Metric("module_host_init_failures_total", 2) })
		s.expect(moment, "critical: The database does not open")
		s.stopNode()
		s.startNode()
		s.running.Open(s.shop)
		s.running.SetMetrics(func() string { return s.shop.Metric("module_host_init_attempts_total", 1) })
		s.expect(moment, "over: The database does not open")
	})
}

func TestAVolumeThatIsNotMountedEndsNoProblem(t *testing.T) {
	watch(t, func(s *simulation) {
		s.stopNode()
		s.shop.FlipBit(30)
		s.expect(2*time.Minute, "critical: "+damaged, "info: The node was stopped")
		away := filepath.Join(s.t.TempDir(), "volume")
		s.must(os.Rename(string(s.Dir), away))
		s.must(os.Mkdir(string(s.Dir), 0o755))
		s.expect(time.Hour)
		nodetest.Remove(s.t, string(s.Dir))
		s.must(os.Rename(away, string(s.Dir)))
		s.expect(time.Hour)
		s.shop.FlipBit(30)
		s.expect(moment, "over: "+damaged)
	})
}

func TestAFailedStartDoesNotMakeAStopOfACrash(t *testing.T) {
	watch(t, func(s *simulation) {
		s.logText(panicText)
		s.killNodeAndFailToStart()
		s.expect(time.Hour, "critical: The node crashed: real")
	})
}

func TestAnotherProcessesFailedStartIsNoOutage(t *testing.T) {
	watch(t, func(s *simulation) {
		s.logText("Error: Address already in use (os error 98)\n")
		s.expect(moment)
		s.stopNode()
		s.expect(time.Hour, "info: The node was stopped")
	})
}

func TestAForgedTimeKeepsNoAlertOpen(t *testing.T) {
	watch(t, func(s *simulation) {
		s.logText(nodeLine(time.Now().AddDate(70, 0, 0), "ERROR", "error flushing commitlog: boom"))
		s.wait(moment)
		s.stopNode()
		s.startNode()
		const title = "Committed transactions are not reaching the disk"
		s.expect(moment, "critical: "+title, "over: "+title)
	})
}

func TestADataDirectoryThatIsMadeAnewHasLostNothing(t *testing.T) {
	watch(t, func(s *simulation) {
		s.killSidenote()
		s.stopNode()
		nodetest.Remove(s.t, string(s.Dir))
		s.Node = nodetest.NewAt(s.t, string(s.Dir))
		s.shop = s.Publish("arena")
		nodetest.Remove(s.t, string(s.shop.Path))
		s.shop.Clock = time.Now()
		s.shop.Initialize().Snapshot()
		s.startNode()
		s.startSidenote()
		s.expect(time.Hour)
	})
}

// The files are those that the first release wrote of a node that hung, with a damaged database.
func TestTheFirstReleasesAlertsAreNeitherRepeatedNorLeftOpen(t *testing.T) {
	t.Parallel()
	simulate(t, func(s *simulation) {
		for _, name := range []string{"state.chat.json", "state.node.json"} {
			stored := string(nodetest.ReadFile(t, filepath.Join("testdata", "first-release", name)))
			nodetest.WriteFile(t, filepath.Join(s.state, name), strings.ReplaceAll(stored, "DATA_DIR", string(s.Dir)))
		}
		s.shop.FlipBit(30)
		s.running = s.Hold()
		s.must(os.Chtimes(s.Dir.PIDFile(), time.Time{}, time.Date(2026, 3, 2, 9, 20, 29, 890075533, time.UTC)))
		s.running.Hang(true)
		s.startSidenote()
		s.expect(time.Hour)
		s.running.Hang(false)
		s.expect(moment, "over: The node does not answer")
		s.shop.FlipBit(30)
		s.expect(2*time.Minute, "over: "+damaged)
	})
}

func TestAPublishThatDeletesTheDataIsToldWithTheWayBack(t *testing.T) {
	watch(t, func(s *simulation) {
		const cleared = "error: A publish has deleted a database's data"
		s.shop.Delete()
		s.wait(10 * time.Second)
		s.shop = s.Publish("shop")
		if told := s.expect(moment, cleared); len(told) == 1 && !strings.Contains(told[0].Event.Fix, "<new folder> --replica 1`") {
			t.Error(told[0].Event.Fix)
		}
		s.startSidenote()
		s.expect(time.Hour)

		s.killSidenote()
		s.shop.Delete()
		s.shop = s.Publish("shop")
		s.startSidenote()
		s.expect(time.Hour, cleared)
	})
}
