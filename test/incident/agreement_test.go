//go:build linux

package incident

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
	"sidenote/test/tools"
)

// A scene is a running node with one database, which a state then changes.
type scene struct {
	*nodetest.Node
	*nodetest.Running
	t    *testing.T
	shop *nodetest.Database
}

// A view is what one command says: whether the node is up, the database's state, and the critical findings.
type view struct{ node, shop, critical string }

var nodeStates = []struct {
	name  string
	setUp func(*scene)
	want  view
	// inContainer is for what differs where the node's process cannot be seen.
	inContainer view
}{
	{name: "healthy", setUp: func(s *scene) { s.Open(s.shop) }, want: view{"up", "opens", ""}},
	{name: "stopped", setUp: func(s *scene) { s.Stop() }, want: view{"down", "opens", ""}},
	{name: "killed", setUp: func(s *scene) { s.Kill() }, want: view{"down", "opens", ""}},
	{name: "hung", setUp: func(s *scene) { s.Hang(true) }, want: view{"down", "opens", ""}},
	{name: "behind a proxy that refuses", setUp: func(s *scene) {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
		}))
		s.t.Cleanup(proxy.Close)
		s.URL = proxy.URL
	}, want: view{"up", "opens", ""}, inContainer: view{"unknown", "opens", ""}},
	{name: "damaged, and stopped", setUp: func(s *scene) {
		s.Stop()
		s.shop.FlipBit(30)
	}, want: view{"down", "failing", "check-commit-damaged"}},
	{name: "damaged, and it fails to open", setUp: func(s *scene) {
		s.shop.FlipBit(30)
		s.failToOpen(2, 2)
	}, want: view{"up", "failing", "check-commit-damaged"}},
	{name: "damaged while it is open", setUp: func(s *scene) {
		s.Open(s.shop)
		s.shop.FlipBit(30)
	}, want: view{"up", "at-risk", "check-commit-damaged"}},
	{name: "a snapshot is slow to be written", setUp: func(s *scene) {
		s.Open(s.shop.Snapshot())
		nodetest.Remove(s.t, s.shop.Page(100))
		nodetest.WriteFile(s.t, strings.TrimSuffix(s.shop.SnapshotPath(100), ".snapshot_dir")+".lock", "")
	}, want: view{"up", "opens", ""}},
	{name: "its replica is lost", setUp: func(s *scene) {
		s.Stop()
		nodetest.Remove(s.t, string(s.shop.Path))
	}, want: view{"down", "empty", "check-starts-empty"}},
	{name: "50 failed opens after a good one", setUp: func(s *scene) { s.failToOpen(51, 50) },
		want: view{"up", "failing", ""}},
	{name: "frozen", setUp: func(s *scene) {
		game := s.shop.NewGame()
		game.Wait(3)
		s.Open(s.shop)
		s.SetMetrics(game.Text)
	}, want: view{"up", "frozen", "check-database-frozen"}},
	{name: "its config is broken", setUp: func(s *scene) {
		s.Stop()
		nodetest.WriteFile(s.t, s.Dir.Config(), "[logs\n")
	}, want: view{"down", "failing", "check-config-broken"}},
}

func (s *scene) failToOpen(attempts, failures int) {
	s.SetMetrics(func() string {
		return s.shop.Metric("module_host_init_attempts_total", attempts) +
			s.shop.Metric("module_host_init_failures_total", failures)
	})
}

func TestCheckReportAndFollowAgree(t *testing.T) {
	t.Parallel()
	container := []string{"-Urpf", "--mount-proc", "--kill-child"}
	for _, state := range nodeStates {
		for _, place := range []string{"on the host", "in a container"} {
			t.Run(state.name+", "+place, func(t *testing.T) {
				t.Parallel()
				command, want := []string{binary.Path()}, state.want
				if place == "in a container" {
					unshare := tools.Need(t, "unshare", append(container, "true")...)
					command = slices.Concat([]string{unshare}, container, command)
					if state.inContainer != (view{}) {
						want = state.inContainer
					}
				}
				s := &scene{t: t, Node: nodetest.New(t)}
				s.shop, s.Running = s.Publish("shop").Write(100), s.Start()
				state.setUp(s)
				sidenote := func(args ...string) *exec.Cmd {
					args = append(args, "--data-dir", string(s.Dir), "--node-url", s.URL)
					return exec.CommandContext(t.Context(), command[0], slices.Concat(command[1:], args)...)
				}
				for _, name := range []string{"check", "report"} {
					if got := viewOfJSON(t, sidenote(name, "--format", "json")); got != want {
						t.Errorf("%s says %q, want %q", name, got, want)
					}
				}
				if !t.Failed() {
					awaitView(t, sidenote, want)
				}
			})
		}
	}
}

// isToldAsState reports whether a slug only repeats the state of the node or the database.
func isToldAsState(slug string) bool {
	return slug == check.DatabaseFailing || slug == check.NodeNotResponding || strings.HasPrefix(slug, "sidenote-")
}

func joined(slugs map[string]bool) string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(slugs)), isToldAsState), " ")
}

// viewOfJSON reads the fields that check and report share.
func viewOfJSON(t *testing.T, cmd *exec.Cmd) view {
	out, _ := cmd.Output() // the status tells of the findings
	var said struct {
		Node      struct{ State string }
		Databases []struct{ State string }
		Findings  []struct{ Slug, Severity string }
	}
	if err := json.Unmarshal(out, &said); err != nil || len(said.Databases) != 1 {
		t.Fatalf("%s: %v in %s", cmd, err, out)
	}
	critical := map[string]bool{}
	for _, f := range said.Findings {
		if f.Severity == "critical" {
			critical[f.Slug] = true
		} else if strings.Contains(f.Slug, "snapshot") {
			t.Errorf("%s: no state has a damaged snapshot: %v", cmd, f)
		}
	}
	if status := cmd.ProcessState.ExitCode(); slices.Contains(cmd.Args, "check") && (status == 3) != (len(critical) > 0) {
		t.Errorf("check exits %d with the critical findings %v", status, critical)
	}
	states := map[string]string{"running": "up", "stopped": "down", "not-responding": "down", "unknown": "unknown"}
	return view{states[said.Node.State], said.Databases[0].State, joined(critical)}
}

var (
	metricsURL    = regexp.MustCompile(`http://\S+/metrics`)
	nodeUp        = regexp.MustCompile(`(?m)^sidenote_node_up (\d)`)
	databaseState = regexp.MustCompile(`(?m)^sidenote_database_state\{.*state="(.*?)"`)
	criticalSlug  = regexp.MustCompile(`(?m)^sidenote_slug_events_total\{severity="critical",slug="(.*?)"`)
)

// awaitView scrapes follow until it says the same. It needs a few looks to be sure of a finding.
func awaitView(t *testing.T, sidenote func(...string) *exec.Cmd, want view) {
	cmd := sidenote("follow", "--listen", "127.0.0.1:0", "--state", filepath.Join(t.TempDir(), "state"))
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start sidenote", err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	url := ""
	for lines := bufio.NewScanner(stderr); url == "" && lines.Scan(); {
		url = metricsURL.FindString(lines.Text())
	}
	var got view
	for deadline := time.Now().Add(2 * time.Minute); got != want; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("follow says %q, want %q", got, want)
		}
		got = viewOfMetrics(t, url)
	}
}

func viewOfMetrics(t *testing.T, url string) (v view) {
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	v.node = "unknown"
	if match := nodeUp.FindSubmatch(text); match != nil {
		v.node = map[string]string{"1": "up", "0": "down"}[string(match[1])]
	}
	if match := databaseState.FindSubmatch(text); match != nil {
		v.shop = string(match[1])
	}
	critical := map[string]bool{}
	for _, match := range criticalSlug.FindAllSubmatch(text, -1) {
		critical[string(match[1])] = true
	}
	v.critical = joined(critical)
	return v
}

func TestReportCountsAnUntimedPanicAsAStopOnlyIfEachRunStopped(t *testing.T) {
	t.Parallel()
	const start, stop = "Starting SpacetimeDB listening on 127.0.0.1:3000", "Shutting down server..."
	for _, c := range []struct {
		log  []string
		end  func(*nodetest.Running)
		age  time.Duration // of the panic
		want string
	}{
		{[]string{start, stop, start}, func(*nodetest.Running) {}, 0, "warning"},
		{[]string{start, stop}, (*nodetest.Running).Stop, 0, "warning"},
		{[]string{start, start, stop, start}, func(*nodetest.Running) {}, 0, "critical"},
		{[]string{start, stop, start}, (*nodetest.Running).Kill, 0, "critical"},
		{[]string{start, stop, start}, (*nodetest.Running).Kill, time.Minute, "warning"},
		{[]string{start}, func(*nodetest.Running) {}, 0, "critical"},
	} {
		n, stderr := nodetest.New(t), filepath.Join(t.TempDir(), "stderr")
		n.Publish("shop")
		var log string
		for i, message := range c.log {
			at := nodetest.Epoch.Add(time.Duration(i) * time.Hour).Format("2006-01-02T15:04:05.000000Z")
			log += at + "  INFO crates/standalone/src/subcommands/start.rs:264: " + message + "\n"
		}
		nodetest.WriteFile(t, n.Dir.Log(), log)
		nodetest.WriteFile(t, stderr, "\nthread 'tokio-runtime-worker' panicked at crates/runtime/src/lib.rs:259:31:\n"+
			"Unexpected JoinError: task 102 was cancelled\n")
		running := n.Start()
		if err := os.Chtimes(stderr, time.Time{}, time.Now().Add(-c.age)); err != nil {
			t.Fatal(err)
		}
		c.end(running)
		out, _ := exec.Command(binary.Path(), "report", "--format", "json", "--data-dir", string(n.Dir), "--stderr", stderr,
			"--node-url", running.URL).Output()
		var said struct {
			Problems []struct{ Slug, Severity string }
		}
		if err := json.Unmarshal(out, &said); err != nil {
			t.Fatal(err)
		}
		i := slices.IndexFunc(said.Problems, func(p struct{ Slug, Severity string }) bool { return p.Slug == "unexpected-joinerror-e" })
		if i < 0 || said.Problems[i].Severity != c.want {
			t.Errorf("%q: got %v, want %s", c.log, said.Problems, c.want)
		}
	}
}
