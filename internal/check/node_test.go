package check_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
	"sidenote/test/nodetest"
)

func expectNode(t *testing.T, report *check.Observation, nextStart check.Outcome, want string) {
	t.Helper()
	if expect(t, report, want); report.Node.NextStart != nextStart {
		t.Errorf("the node's next start is %s, want %s", report.Node.NextStart, nextStart)
	}
}

func TestSettings(t *testing.T) {
	const standalone, heap = "\nedition = \"standalone\"", "[v8-heap-policy]\n"
	for _, c := range []struct{ version, file, content, want string }{
		{"2.8.3", "metadata.toml", "", "unknown: metadata-broken"},
		{"2.8.3", "metadata.toml", "\x00\x00\x00", "unknown: metadata-broken"},
		{"2.8.3", "metadata.toml", `version = "2.8"` + standalone, "unknown: metadata-broken"},
		{"2.8.3", "metadata.toml", "version = \"2.8.3\"\nedition = \"cloud\"", "starts 0: version-refused"},
		{"2.8.3", "config.toml", "[logs", "starts 0: config-broken"},
		{"2.8.3", "config.toml", "\ufeff[logs]\r\n\r\nlevel = \"INFO\"\r\nunknown = 1\r\n", "starts 0"},
		{"2.8.3", "config.toml", "[logs]\nlevel = \"loud\"", "starts 0: config-broken"},
		{"2.8.3", "config.toml", "logs = 1", "starts 0: config-broken"},
		{"2.8.3", "config.toml", "[certificate-authority]\njwt-pub-key-path = \"a\"", "starts 0: config-broken"},
		{"2.8.3", "config.toml", "[websocket]\nidle-timeout = \"1m 30s\"", "starts 0"},
		{"2.8.3", "config.toml", "[websocket]\nidle-timeout = \"30 secondz\"", "starts 0: config-broken"},
		{"2.8.3", "config.toml", "[websocket]\nidle-timeout = 30", "starts 0: config-broken"},
		{"2.8.3", "config.toml", heap + "heap-gc-trigger-fraction = 67", "starts 0: config-broken"},
		{"2.8.3", "config.toml", heap + "heap-retire-fraction = \"0.75\"", "starts 0: config-broken"},
		{"2.8.3", "config.toml", heap + "heap-retire-fraction = nan", "starts 0: config-broken"},
		{"2.8.3", "config.toml", heap + "heap-check-time-interval = \"soon\"", "starts 0: config-broken"},
		{"2.8.3", "config.toml", heap + "heap-check-time-interval = 5\nheap-retire-fraction = 1", "starts 0"},
		{"2.8.3", "config.toml", heap + "heap-check-time-interval = \"1.5 hours\"\nheap-retire-fraction = 0.7", "starts 0"},
		{"2.8.3", "config.toml", "[commitlog]\nlog-format-version = 256", "starts 0: config-broken"},
		{"2.12.0", "config.toml", "[module-http]\nenabled = \"no\"", "starts 0: config-broken"},
		{"2.8.3", "config.toml", "[module-http]\nenabled = \"no\"", "starts 0"},
		{"2.3.0", "config.toml", "[commitlog]\nmax-segment-size = 0", "starts 0: config-broken"},
		{"2.2.0", "config.toml", "[commitlog]\nmax-segment-size = 0", "starts 0"},
	} {
		n := nodetest.New(t)
		n.SetVersion(c.version)
		n.Publish("shop")
		nodetest.WriteFile(t, filepath.Join(string(n.Dir), c.file), c.content)
		nextStart := check.Starts
		if strings.Contains(c.want, ":") {
			nextStart = check.Exits
		}
		expectNode(t, run(t, n, check.Options{}), nextStart, c.want)
	}
}

func TestASizeWithAUnitIsNotSentToQuotes(t *testing.T) {
	n := nodetest.New(t)
	n.Publish("shop")
	nodetest.WriteFile(t, n.Dir.Config(), "[commitlog]\nmax-segment-size = 64KB\n")
	if detail := run(t, n, check.Options{}).Findings[0].Detail; !strings.Contains(detail, "line 2: write a number in digits alone") {
		t.Error(detail)
	}
}

func TestInstalledVersionDecides(t *testing.T) {
	for _, c := range []struct {
		data, installed string
		nextStart       check.Outcome
		want            string
	}{
		{"2.8.3", "2.8.0", check.Starts, "kills-node: start-kills-node"},
		{"1.2.0", "1.12.0", check.Starts, "starts 29: replay-stops-short"},
		{"1.2.0", "2.8.3", check.Starts, "kills-node: start-kills-node"},
		{"2.8.3", "2.7.1", check.Exits, "kills-node: version-refused start-kills-node"},
		{"2.0.0", "1.12.0", check.Exits, "starts 29: version-refused replay-stops-short"},
		{"2.8.3", "2.99.0", check.Starts, "kills-node: start-kills-node"},
		{"2.8.3", "3.0.0", check.Unknown, "unknown: start-kills-node"},
	} {
		root := t.TempDir()
		n := nodetest.NewAt(t, filepath.Join(root, "data"))
		n.SetVersion(c.data)
		oneSegment(n).BreakLength(30)
		if err := errors.Join(os.Mkdir(root+"/bin", 0o755), os.Symlink(c.installed, root+"/bin/current")); err != nil {
			t.Fatal(err)
		}
		expectNode(t, run(t, n, check.Options{}), c.nextStart, c.want)
	}
}

func TestKeys(t *testing.T) {
	n, keys := nodetest.New(t), t.TempDir()
	n.Publish("shop")
	nodetest.WriteFile(t, n.Dir.Config(),
		fmt.Sprintf("[certificate-authority]\njwt-priv-key-path = %q\njwt-pub-key-path = %q",
			keys+"/private", keys+"/public"))
	expectNode(t, run(t, n, check.Options{}), check.Starts, "starts 0: keys-missing")
	nodetest.WriteFile(t, keys+"/private", "")
	expectNode(t, run(t, n, check.Options{}), check.Exits, "starts 0: half-key-pair")
	nodetest.WriteFile(t, keys+"/public", "")
	expectNode(t, run(t, n, check.Options{}), check.Starts, "starts 0")
}

// giveAway makes the directory that of a user whom permissions bind.
func giveAway(t *testing.T, n *nodetest.Node) {
	err := filepath.WalkDir(string(n.Dir), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && os.Getuid() == 0 {
			return os.Chown(path, 4242, 4242)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestPermissionsAreTheNodesUsers(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	giveAway(t, n)
	for _, c := range []struct {
		path      string
		mode      fs.FileMode
		nextStart check.Outcome
		want      string
	}{
		{shop.Segment(100), 0o444, check.Starts, "refuses: database-permission-denied"},
		{shop.Segment(50), 0o444, check.Starts, "starts 149"},
		{shop.Path.Lock(), 0o444, check.Starts, "refuses: database-permission-denied"},
		{string(shop.Path), 0o000, check.Starts, "refuses: database-permission-denied"},
		{shop.Path.Commitlog(), 0o555, check.Starts, "starts 149: write-permission-denied"},
		{shop.Path.ModuleLogs(), 0o555, check.Starts, "kills-node: database-permission-denied"},
		{n.Control.Path(), 0o444, check.Exits, "starts 149: node-permission-denied"},
		{string(n.Dir), 0o555, check.Exits, "starts 149: node-permission-denied"},
	} {
		info, err := os.Stat(c.path)
		if err := errors.Join(err, os.Chmod(c.path, c.mode)); err != nil {
			t.Fatal(err)
		}
		report := run(t, n, check.Options{})
		if err := os.Chmod(c.path, info.Mode()); err != nil {
			t.Fatal(err)
		}
		expectNode(t, report, c.nextStart, c.want)
	}
}

func TestUnreadableIsNeitherSoundNorMissing(t *testing.T) {
	// A link to itself is there, and cannot be read even by root.
	for _, path := range []func(*nodetest.Node, *nodetest.Database) string{
		func(_ *nodetest.Node, d *nodetest.Database) string { return d.Path.Commitlog() },
		func(_ *nodetest.Node, d *nodetest.Database) string { return d.Path.Snapshots() },
		func(_ *nodetest.Node, d *nodetest.Database) string { return d.Index(100) },
		func(_ *nodetest.Node, d *nodetest.Database) string { return d.Page(99) },
		func(n *nodetest.Node, _ *nodetest.Database) string { return n.Control.Path() },
		func(n *nodetest.Node, _ *nodetest.Database) string { return n.Dir.Config() },
		func(n *nodetest.Node, _ *nodetest.Database) string { return n.Dir.Metadata() },
	} {
		n := nodetest.New(t)
		path := path(n, threeSegments(n))
		nodetest.Remove(t, path)
		if err := os.Symlink(path, path); err != nil {
			t.Fatal(err)
		}
		report := run(t, n, check.Options{})
		sure := report.Node.NextStart == check.Starts && report.Databases[0].NextStart != check.Unknown
		if sure || !report.Incomplete || len(report.Findings) > 0 || strings.Contains(report.Summary, "No problem") ||
			!strings.Contains(fmt.Sprint(report.Skipped), path) {
			t.Errorf("%s: %+v", path, report)
		}
	}
}

func TestControlDB(t *testing.T) {
	build := func() (n *nodetest.Node, lobbyAt int64) {
		n = nodetest.New(t)
		n.Publish("shop")
		lobbyAt = n.Control.End
		n.Publish("lobby")
		return n, lobbyAt
	}
	n, at := build()
	nodetest.Flip(t, n.Control.Path(), at+30, 2)
	report := run(t, n, check.Options{})
	expectNode(t, report, check.Starts, "starts 0: control-db-damaged")
	lobby := report.Databases[1]
	if lobby.Name != "lobby" || lobby.NextStart != check.Refuses || !paste(t, report.Findings[0].Commands) {
		t.Errorf("got %+v", report)
	}
	expectNode(t, run(t, n, check.Options{}), check.Starts, "starts 0")

	n, at = build()
	n.Control.Restart()
	nodetest.Overwrite(t, n.Control.Path(), at+20, []byte("scribbled over"))
	report = run(t, n, check.Options{})
	expectNode(t, report, check.Exits, "starts 0: control-db-damaged unreferenced-replicas")
	if !report.Incomplete || report.Findings[0].Commands != nil {
		t.Errorf("got %+v", report)
	}

	n, _ = build()
	nodetest.Remove(t, n.Dir.ControlDB())
	expect(t, run(t, n, check.Options{}), "no database: control-db-missing")
	n = nodetest.NewAt(t, string(n.Dir)) // as after a start
	expect(t, run(t, n, check.Options{}), "no database: control-db-missing")
	expect(t, run(t, nodetest.New(t), check.Options{}), "no database")
}

func TestUnreferencedReplicaIsShownAndNotCalledSafe(t *testing.T) {
	n := nodetest.New(t)
	old := oneSegment(n)
	old.Delete()
	report := run(t, n, check.Options{})
	expect(t, report, "no database: unreferenced-replicas")
	got := report.Unreferenced[0]
	if got.Identity != old.Identity || got.Bytes < 80e3 || got.LastWrite.IsZero() || report.Severity != patterns.Info ||
		!strings.Contains(report.Findings[0].Cause, "looks the same") {
		t.Errorf("got %+v", report)
	}
}

func TestChoosingADatabase(t *testing.T) {
	n := nodetest.New(t)
	oneSegment(n).FlipBit(30)
	lobby := n.Publish("lobby")
	lobby.AddName("hall")
	control, _ := controldb.Read(n.Dir.ControlDB())
	for _, name := range []string{"lobby", " HALL", lobby.Identity[:12], "0x" + lobby.Identity} {
		identities, _ := node.Resolve(name, control.Databases)
		expect(t, run(t, n, check.Options{Databases: identities}), "starts 0")
	}
	for name, want := range map[string]error{"shoop": node.ErrNoDatabase, "c200": node.ErrAmbiguous} {
		if _, err := node.Resolve(name, control.Databases); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if report := run(t, n, check.Options{NoRecoveries: true}); report.Findings[0].Commands != nil {
		t.Errorf("got %+v", report)
	}
}

func TestARemovedReplicaShowsInTheNodesLog(t *testing.T) {
	n := nodetest.New(t)
	shop := oneSegment(n)
	launch := func(at time.Time) string {
		return fmt.Sprintf("%s  INFO crates/core/src/host/host_controller.rs:912: launching module db=%s replica=%s program=1\n",
			at.Format("2006-01-02T15:04:05.000000Z"), shop.Identity, shop.Replica)
	}
	first := launch(nodetest.Epoch.Add(-time.Second))
	emptied := func(log string) bool {
		nodetest.WriteFile(t, n.Dir.Log(), log)
		return run(t, n, check.Options{}).Databases[0].State == check.DatabaseEmpty
	}
	if emptied(first + launch(nodetest.Epoch.Add(time.Hour)) + first + first) {
		t.Error("a restart, or a forged line, counts as a loss")
	}
	second := launch(shop.Clock.Add(-time.Second))
	nodetest.Remove(t, string(shop.Path))
	shop.Initialize()
	if age(t, string(shop.Path)); emptied(first + second) {
		t.Error("a publish that was launched twice in the same folder counts as a loss")
	}
	nodetest.WriteFile(t, shop.Path.Lock(), "")
	if future := launch(time.Now().Add(time.Hour))[:40] + "\n"; !emptied(first + future + second) {
		t.Error("the loss is not found")
	}
}

func TestEndedContextGivesNoReport(t *testing.T) {
	n := nodetest.New(t)
	oneSegment(n)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if report, err := check.Run(ctx, &node.Monitor{Dir: n.Dir}, check.Options{}); report != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestAUsersRecordOverridesTheAdvice(t *testing.T) {
	records := builtin.Records()
	catalog, _ := patterns.NewCatalog(append(records,
		patterns.Record{Slug: check.TornWrite, Severity: patterns.Error, Solutions: []string{"Call Ada."}}))
	n := nodetest.New(t)
	oneSegment(n).Cut(99, 40)
	f := run(t, n, check.Options{Catalog: catalog}).Findings[0]
	if f.Severity != patterns.Error || f.Steps[0] != "Call Ada." || f.Title == "" {
		t.Errorf("got %+v", f)
	}
}
