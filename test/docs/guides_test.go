//go:build linux && cgo

package docs

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"sidenote/test/nodetest"
)

// notRun has the reason for each command that no scene runs.
var notRun = map[string]string{
	"make demo": "it installs packages; TestTheReadmeShowsWhatTheDemoPrints runs its command",
	"make test": "it runs this test",

	"sudo -i":                            "it needs a person; the scenes paste into a shell of root's",
	"sudoedit /etc/sidenote/config.yaml": "it needs a person; the scene writes the file",

	"sudo systemctl enable --now sidenote":              "it needs systemd; the scene runs the unit's command",
	"sudo systemctl restart sidenote":                   "it needs systemd; the scene runs the unit's command",
	"sudo systemctl enable --now sidenote-backup.timer": "it needs systemd; the scene runs the unit's command",
	"systemctl is-active sidenote":                      "it needs systemd",
	"sudo systemctl stop spacetimedb":                   "it needs systemd and a real node; the scene stops the stand-in",
	"sudo systemctl start spacetimedb":                  "it needs systemd and a real node; the scene starts the stand-in",
}

var scenes = map[string]func(*reader){
	"README.md":    readme,
	"watch.md":     watch,
	"down.md":      down,
	"slow.md":      slow,
	"backup.md":    backup,
	"develop.md":   develop,
	"pipelines.md": pipelines,
}

func TestGuides(t *testing.T) {
	// The scenes mostly wait, so they all run at once. t.Parallel would allow one for each core.
	var all sync.WaitGroup
	defer all.Wait()
	for _, page := range append(guides(t), root+"/README.md") {
		all.Go(func() { t.Run(filepath.Base(page), func(t *testing.T) { follow(t, page) }) })
	}
}

func follow(t *testing.T, page string) {
	scene, text := scenes[filepath.Base(page)], read(t, page)
	switch {
	case scene == nil:
		t.Error("this guide has no scene")
	case onItsMachine():
		r := &reader{machine: boot(t), blocks: blocks(text)}
		if scene(r); len(r.blocks) > 0 {
			t.Errorf("the scene ends before %q", r.blocks)
		}
	case strings.Contains(text, "sidenote-extract"):
		extract := filepath.Join(t.TempDir(), "sidenote-extract")
		if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", extract, "sidenote/cmd/sidenote-extract").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		runOnNewMachine(t, extract)
	default:
		runOnNewMachine(t, "")
	}
}

// The other pages have few commands, in indented blocks, and show no output.
func TestCommandsOfTheOtherPages(t *testing.T) {
	if !onItsMachine() {
		runOnNewMachine(t, "")
		return
	}
	r := &reader{machine: boot(t)}
	command := regexp.MustCompile(`(?m)^ {4}((?:[^|\n]+ \| )?(?:sudo )?sidenote .*)`)
	for _, page := range pages(t) {
		for _, found := range command.FindAllStringSubmatch(read(t, page), -1) {
			r.shell(strings.ReplaceAll(found[1], "/usr/share/doc/sidenote/examples", "test/logs")).endsWith(0)
		}
	}
}

func readme(r *reader) {
	r.next("text", "") // see TestTheReadmeShowsWhatTheDemoPrints
	r.skips("make demo")
	r.skips("make test")

	r.startNode()
	r.runs("report", 0)
	r.runs("check", 0)
	r.runs("top", 0)
	r.runs("backup", 0)
	r.runs("explain", 0)
	r.starts("follow").interrupt()
	r.runs("--html", 0)
}

func watch(r *reader) {
	r.startNode()
	follower := r.starts("--webhook")
	r.killNode()
	r.hears()
	r.startNode()
	r.hears()
	follower.interrupt()

	r.runs("replay --webhook", 0)
	r.hears()

	packaged := read(r.T, root+"/configs/server.yaml")
	nodetest.WriteFile(r.T, config, packaged)
	r.skips("sudoedit")
	for line := range strings.Lines(r.next("yaml", "")) {
		if !strings.Contains(packaged, "\n"+line) {
			r.Errorf("the packaged config lacks %s", line)
		}
	}
	r.runs("SIDENOTE_WEBHOOK", 0)
	service := r.unitCommand("sidenote.service")
	r.skips("systemctl enable")
	follower = r.follower(service)

	r.skips("is-active")
	r.shell("journalctl --update-catalog").endsWith(0) // as the package does
	r.killNode()
	r.repeats("journalctl", "sidenote-node-down")
	r.sees()
	r.eventually("the service tells chat", func() bool { return len(r.chat.String()) > r.heard })
	follower.interrupt()

	nodetest.Append(r.T, config, []byte(r.next("yaml", "mute")))
	r.skips("systemctl restart")
	r.follower(service).interrupt()
}

func down(r *reader) {
	r.arena.Write(979)
	r.nodeFailsToStart()
	r.runs("report", 0)
	r.sees()
	r.runs("docker logs", 0)

	r.arena.FlipBit(931)
	r.runs("check", 3)
	r.sees()

	r.skips("systemctl stop")
	r.runs("backup", 3)
	r.runs("check", 3)
	r.sees()
	r.pastes()
	r.sees()
	r.runs("check", 0)
	r.sees()

	r.skips("systemctl start")
	r.startNode()
	r.runs("report", 0)
	r.sees()
	r.runs("markdown", 0)
}

func slow(r *reader) {
	r.arena.Clock = time.Now().Add(-time.Hour)
	for range 6 {
		r.arena.Write(500).Rotate()
	}
	r.arena.Reducer = "tick"
	r.arena.Write(100)
	r.startNode()

	r.play(func(game *nodetest.Game, seconds float64) {
		game.Tick(20*seconds, 45*time.Millisecond, 0)
		r.arena.Write(10)
	})
	r.runs("top", 0)
	r.sees()

	var begin sync.Once
	r.play(func(game *nodetest.Game, _ float64) {
		begin.Do(func() { game.Begin("spin", 1, 0) })
		game.Wait(1)
	})
	r.runs("top", 0)
	r.sees()

	r.stopNode()
	r.startNode()
	r.runs("check", 0)
	r.sees()
	r.runs("truncate", 0)
	r.runs("find", 0)
	r.runs("--prune", 0)
	r.sees()
	r.pastes()
	r.sees()
	if _, err := os.Stat(r.arena.Segment(0)); err == nil {
		r.Error("the oldest segment is still there")
	}
}

func backup(r *reader) {
	// Transaction 2278 is the bad call, at 04:03:42.
	r.arena.Clock = time.Date(2027, 1, 1, 4, 3, 42, 0, time.UTC).Add(-2277 * time.Second)
	r.arena.Write(2277)
	r.arena.Reducer = "wipe_ledger"
	r.arena.Write(1)
	r.arena.Reducer = "tick"
	r.arena.Write(50)
	r.startNode()
	r.runs("backup", 0)
	r.sees()

	nodetest.WriteFile(r.T, config, read(r.T, root+"/configs/server.yaml")+r.next("yaml", "backup-dir"))
	r.skips("sidenote-backup.timer")
	r.shell(r.unitCommand("sidenote-backup.service")).endsWith(0)
	nodetest.Remove(r.T, config)

	r.arena.Write(10)
	r.runs("restore /mnt/backups", 0)
	r.sees()
	r.skips("systemctl stop")
	r.stopNode()
	r.pastes()
	r.sees()
	r.skips("systemctl start")
	r.runs("rm -rf", 0)
	r.expectLastTransaction("2328")

	r.runs("--until", 0)
	r.sees()
	r.runs("rm -rf", 0)
	r.runs("--until 2277", 0)
	r.sees()
	r.pastes()
	r.expectLastTransaction("2277")
	nodetest.Remove(r.T, "/stdb/restored")

	r.arena.Delete()
	r.node.Publish("arena").Write(3)
	r.runs("check", 0)
	r.sees()
	r.runs("--replica", 0)
	r.sees()
	r.pastes()
	r.expectLastTransaction("2277")
}

func (r *reader) expectLastTransaction(number string) {
	r.Helper()
	r.shell(`sidenote check --format json | tee /dev/stderr | grep '"last_transaction":` + number + `\b'`).endsWith(0)
}

func develop(r *reader) {
	r.runs("alias", 0)
	r.runs("spacetime sql", 1)
	r.sees()

	r.startNode()
	follower := r.starts("follow")
	r.moduleLogs(`"level":"Panic","filename":"src/lib.rs","line_number":77,"function":"wave",` +
		`"message":"index out of bounds: the len is 0 but the index is 3"`)
	r.eventually("follow tells the panic", func() bool { return strings.Contains(follower.printed(), "out of bounds") })
	follower.interrupt()
	r.last = follower
	r.sees()
	r.runs("spacetime logs", 0)

	r.runs("explain", 0)
	r.sees()
	r.runs("explain", 1) // the answer to a question is approximate
	r.sees()

	r.moduleLogs(`"level":"Error","function":"buy","message":"ash cannot afford that"`)
	r.runs("--draft mine.yaml", 0)
	if draft := read(r.T, "/home/me/mine.yaml"); !strings.Contains(draft, "cannot afford that") {
		r.Errorf("the draft is:\n%s", draft)
	}
	nodetest.WriteFile(r.T, "/home/me/mine.yaml", r.next("yaml", "slug"))
	r.runs("catalog check", 0)
	r.runs("explain", 0)
	r.sees()

	r.runs("sidenote-extract", 0)
	r.runs("replay --catalog", 0)
	r.sees()
}

func pipelines(r *reader) {
	follower := r.starts("--journal-out")
	r.nodeFailsToStart()
	r.runs("--update-catalog", 0)
	r.repeats("journalctl -x", "Port 3000")
	r.sees()
	r.repeats("SIDENOTE_FAULT", "Port 3000")
	follower.interrupt()

	follower = r.starts("--output")
	r.nodeFailsToStart()
	r.repeats("tail", "Port 3000")
	r.sees()
	follower.interrupt()

	r.runs("--emit all", 0)
	r.runs("--fail-on", 3)

	r.startNode()
	follower = r.starts("--listen")
	r.repeats("curl", "sidenote_node_up 1")
	r.sees()
	r.next("yaml", "127.0.0.1:9464") // test/fleet runs Prometheus
	follower.interrupt()

	var received transcript
	r.serve("127.0.0.1:4318", http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(&received, request.Body) // the wait below fails then
	}))
	follower = r.starts("--otlp-endpoint")
	r.nodeFailsToStart()
	r.eventually("the receiver has the event", func() bool { return strings.Contains(received.String(), "port-in-use") })
	follower.interrupt()
}
