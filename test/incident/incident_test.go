//go:build linux

package incident

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/sinks/report"
	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
	"sidenote/test/tools"
)

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

func nodeLine(at time.Time, level, message string) string {
	return fmt.Sprintf("%s %5s crates/core/src/lib.rs:1: %s\n", at.UTC().Format("2006-01-02T15:04:05.000000Z"), level, message)
}

func damageLine(at time.Time, d *nodetest.Database) string {
	return nodeLine(at, "WARN", d.Path.Commitlog()+": invalid commit in segment 0: checksum mismatch")
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(binary.Path(), args...).Output()
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return string(out)
}

func reportOn(t *testing.T, n *nodetest.Node, args ...string) (r report.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(output(t, append([]string{"report", "--data-dir", string(n.Dir)}, args...)...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestNamesComeFromTheControlDatabase(t *testing.T) {
	t.Parallel()
	n := nodetest.NewAt(t, filepath.Join(t.TempDir(), "my data"))
	shop, arena := n.Publish("shop").Write(3), n.Publish("arena").Write(3)
	shop.AddName("store")
	nodetest.WriteFile(t, n.Dir.Log(), nodeLine(nodetest.Epoch, "INFO", "launching module db="+arena.Identity+" replica="+shop.Replica+" program=1")+
		nodeLine(nodetest.Epoch, "ERROR", "Failed to open database: [opening segment for resume]: failed to fill whole buffer database="+shop.Identity))
	for _, d := range []*nodetest.Database{shop, arena} {
		nodetest.WriteFile(t, filepath.Join(d.Path.ModuleLogs(), "2026-03-02.log"), `{"level":"Error","ts":1,"message":"in `+d.Name+`"}`+"\n")
	}
	names := func(args ...string) (got string) {
		for line := range strings.Lines(output(t, append([]string{"replay", string(n.Dir)}, args...)...)) {
			var e annotator.Event
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(err)
			}
			got += e.DatabaseName + " "
		}
		return got
	}
	for want, args := range map[string][]string{
		"shop shop arena ": nil, // the forged line has changed nothing
		"shop shop ":       {"--database", "Store"},
		"shop shop mine ":  {"--database-name", arena.Identity + "=mine"},
	} {
		if got := names(args...); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
	steps := output(t, "report", string(n.Dir))
	if !strings.Contains(steps, "'"+string(shop.Path)+"'/clog") || strings.Contains(steps, "replicas/\\u003cid") {
		t.Errorf("the advice lacks the replica's path: %s", steps)
	}
}

func TestTheReportFromDamageToTheAllClear(t *testing.T) {
	t.Parallel()
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(100)
	n.Publish("arena").Write(3)
	running := n.Start()
	url := []string{"--node-url", running.URL}

	r := reportOn(t, n, url...)
	contains(t, strings.Join(r.BlindSpots, "\n"), "SPACETIMEDB_DISABLE_DISK_LOGGING")
	nodetest.WriteFile(t, n.Dir.Log(), nodeLine(time.Now(), "INFO", "Starting SpacetimeDB listening on 127.0.0.1:3000"))
	r = reportOn(t, n, url...)
	contains(t, r.Summary, "No problem was found in ", "The node is running, and its 2 databases open.", "Crashes were not checked.")
	if strings.Contains(strings.Join(r.BlindSpots, "\n"), "DISK_LOGGING") {
		t.Errorf("it has a log now: %q", r.BlindSpots)
	}

	running.Stop()
	shop.FlipBit(30)
	nodetest.Append(t, n.Dir.Log(), []byte(damageLine(time.Now().Add(-time.Minute), shop)))
	r = reportOn(t, n)
	if len(r.Problems) != 1 || r.Problems[0].State != "ongoing" || len(r.Problems[0].Commands) == 0 {
		t.Fatalf("got %+v", r.Problems)
	}
	contains(t, r.FirstStep, r.Problems[0].Title, "--data-dir "+string(n.Dir))
	contains(t, r.Problems[0].Evidence.Detail, "Transaction 30")
	if muted := reportOn(t, n, "--mute", "commitlog-damaged"); len(muted.Problems) > 0 {
		t.Errorf("it is not muted: %+v", muted.Problems[0])
	}
	if other := reportOn(t, n, "--database", "arena"); len(other.Problems) > 0 {
		t.Errorf("arena has shop's damage: %+v", other.Problems[0])
	}

	shop.FlipBit(30)
	r = reportOn(t, n, "--node-url", n.Start().URL)
	if len(r.Problems) != 1 || r.Problems[0].State != "over" || r.Problems[0].Severity.String() != "critical" || r.FirstStep != "" {
		t.Errorf("after the repair: %q, %+v", r.FirstStep, r.Problems)
	}

	nodetest.Remove(t, string(shop.Path))
	contains(t, reportOn(t, n, "--database", "shop").Summary, "database shop")
}

func TestAFolderIsCheckedAsWithDataDirAndTheFirstStepIsTheProblems(t *testing.T) {
	t.Parallel()
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(100)
	n.Publish("arena").Write(3)
	shop.BreakLength(90)
	for _, args := range [][]string{
		{string(n.Dir)},
		{"--data-dir", string(n.Dir)},
		{"--data-dir", string(n.Dir), "--database-name", shop.Identity + "=prod", "--database", "prod"},
	} {
		var r report.Report
		if err := json.Unmarshal([]byte(output(t, append([]string{"report"}, args...)...)), &r); err != nil {
			t.Fatal(err)
		}
		if len(r.Problems) != 1 || r.Severity.String() != "critical" || !strings.Contains(r.FirstStep, r.Problems[0].Steps[0]) {
			t.Errorf("%q: %s First: %s", args, r.Summary, r.FirstStep)
		}
	}
	refusal, err := exec.Command(binary.Path(), "report", "--data-dir", string(n.Dir), "--database", "c200").CombinedOutput()
	if contains(t, string(refusal), "several identities"); err == nil {
		t.Error("a name that fits two databases is taken")
	}
}

func TestALaterLossIsAProblemOfItsOwn(t *testing.T) {
	t.Parallel()
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(100)
	nodetest.WriteFile(t, n.Dir.Log(), damageLine(time.Now().Add(-time.Hour), shop))
	nodetest.Remove(t, string(shop.Path))
	var got []string
	for _, p := range reportOn(t, n).Problems {
		got = append(got, p.Slug+" "+string(p.State))
	}
	if want := "check-starts-empty ongoing, commitlog-damaged-transactions-lost over"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestAFailureThatIsLoggedTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	arena, lobby := strings.Repeat("c2", 32), strings.Repeat("c3", 32)
	for _, cause := range []string{"DatastoreError: checksum mismatch at offset=9", "words that no release has had"} {
		for second, want := range map[string]int64{arena: 1, lobby: 2} {
			path := filepath.Join(t.TempDir(), "node.log")
			nodetest.WriteFile(t, path,
				nodeLine(nodetest.Epoch, "ERROR", "Failed to open database: "+cause+" database="+arena+" replica=1")+
					strings.Replace(nodeLine(nodetest.Epoch.Add(time.Millisecond), "WARN",
						"failed to init replica 1 for "+second+": "+cause), "lib.rs:1", "lib.rs:2", 1))
			var r report.Report
			if err := json.Unmarshal([]byte(output(t, "report", path)), &r); err != nil {
				t.Fatal(err)
			}
			var got int64
			for _, p := range r.Problems {
				got += p.Count
			}
			if got != want {
				t.Errorf("%q, then for %.4s: counted %d times, want %d", cause, second, got, want)
			}
		}
	}
}

func TestANodeInMemoryIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	n := nodetest.New(t)
	nodetest.Remove(t, string(n.Publish("shop").Path))
	standIn := exec.CommandContext(t.Context(), tools.Need(t, "flock"), "--no-fork", n.Dir.PIDFile(),
		"sh", "-c", `echo $$ >"$1"; echo ready; read -r _`, "--in-memory", n.Dir.PIDFile())
	ready, _ := standIn.StdoutPipe()
	if _, err := standIn.StdinPipe(); err != nil || standIn.Start() != nil || !bufio.NewScanner(ready).Scan() {
		t.Fatal("cannot start the stand-in", err)
	}
	if r := reportOn(t, n); r.Severity.String() != "warning" || r.Problems[0].Slug != "check-node-in-memory" {
		t.Errorf("got %s: %s", r.Severity, r.Summary)
	}
}

// follow runs until stop is called. It gives the lines of its events.
func follow(t *testing.T, args ...string) (events <-chan string, stop func()) {
	cmd := exec.CommandContext(t.Context(), binary.Path(), append([]string{"follow", "--from", "start"}, args...)...)
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start sidenote", err)
	}
	lines := make(chan string, 100)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines, func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		for line := range lines {
			t.Errorf("a further event: %s", line)
		}
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	}
}

func next(t *testing.T, from <-chan string, wants ...string) {
	t.Helper()
	select {
	case got := <-from:
		contains(t, got, wants...)
	case <-time.After(2 * time.Minute):
		t.Fatalf("nothing came with %q", wants)
	}
}

func TestFollowTellsOfAnOutageOnceAndNotOfAForgery(t *testing.T) {
	t.Parallel()
	chat := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		_ = json.NewDecoder(r.Body).Decode(&m)
		chat <- m.String()
	}))
	defer hook.Close()
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(100)
	running := n.Start()
	state := t.TempDir()
	flags := []string{"--data-dir", string(n.Dir), "--state", state, "--webhook", hook.URL}
	if err := os.Chtimes(n.Dir.PIDFile(), time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
	nodetest.WriteFile(t, n.Dir.Log(), damageLine(time.Now(), shop))

	events, stop := follow(t, append(flags, "--node-url", running.URL)...)
	next(t, events, `"severity":"warning"`, `"evidence":{"state":"absent"`, `"database_name":"shop"`, "disproves")
	running.Kill()
	next(t, events, `"slug":"sidenote-node-down"`, `"severity":"critical"`)
	next(t, chat, nodeIsDown)
	stop()

	events, stop = follow(t, append(flags, "--node-url", n.Start().URL)...)
	next(t, events, `"slug":"sidenote-node-back"`)
	stop()
	next(t, chat, nodeIsBack)
	if len(chat) > 0 {
		t.Errorf("a further message: %s", <-chat)
	}
}

func TestAStateDiskThatHangsDoesNotSilenceChat(t *testing.T) {
	t.Parallel()
	chat := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { chat <- "told" }))
	defer hook.Close()
	n, state := nodetest.New(t), t.TempDir()
	n.Publish("shop").Write(100).FlipBit(30)
	if err := syscall.Mkfifo(filepath.Join(state, "state.chat.json.new"), 0o600); err != nil { // to open it blocks
		t.Fatal(err)
	}
	cmd := exec.Command(binary.Path(), "follow", "--data-dir", string(n.Dir), "--state", state, "--webhook", hook.URL)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	next(t, chat, "told")
}
