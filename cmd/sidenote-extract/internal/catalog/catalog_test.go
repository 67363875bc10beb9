package catalog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sidenote/cmd/sidenote-extract/internal/scan"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

// take adds a release to the catalog in dir, and reads the saved facts back by slug.
func take(t *testing.T, dir, version string, found ...scan.Finding) map[string]storedFact {
	t.Helper()
	return takeOnly(t, dir, version, nil, found...)
}

// takeOnly is take for a release of which only some folders are known.
func takeOnly(t *testing.T, dir, version string, only []string, found ...scan.Finding) map[string]storedFact {
	t.Helper()
	c, err := Open(dir)
	if err == nil {
		_, err = c.Add(builtin.Release{Version: version, Commit: version, Only: only}, found)
	}
	if err == nil {
		err = c.Save()
	}
	if err == nil {
		c, err = Open(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	facts := map[string]storedFact{}
	for _, e := range c.facts {
		facts[e.Slug] = *e
	}
	return facts
}

func finding(message, file string, line int) scan.Finding {
	return scan.Finding{Message: message, File: file, Line: line, Type: "exception", Severity: patterns.Error}
}

func TestAnyOrderOfReleasesGivesTheSameFacts(t *testing.T) {
	versions := []string{"1.0.0", "1.2.0", "1.2.0-hotfix2", "1.2.0-hotfix10", "1.2.1", "1.10.0", "2.0.0"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		dir := t.TempDir()
		var facts map[string]storedFact
		for _, i := range append(random.Perm(len(versions)), random.IntN(len(versions))) {
			var found []scan.Finding
			if i != 3 && i != 5 {
				found = append(found, finding("page {} is torn", fmt.Sprintf("crates/table/src/%d.rs", i/4), 10+i))
			}
			facts = take(t, dir, versions[i], found...)
		}
		want := builtin.Fact{
			Slug: "page-is-torn", Message: "page {} is torn", Type: "exception", Severity: patterns.Error,
			File: "crates/table/src/1.rs", Line: 16, OtherFiles: []string{"crates/table/src/0.rs"},
			Releases: []string{"1.0.0..1.2.0-hotfix2", "1.2.1", "2.0.0"},
		}
		if got := facts[want.Slug].Fact; len(facts) != 1 || !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", facts, want)
		}
	}
}

func TestSlugsNeverChangeOrMove(t *testing.T) {
	dir := t.TempDir()
	take(t, dir, "1.0.0", finding("lost row {id}", "crates/table/src/a.rs", 1))
	const file = "crates/snapshot/src/a.rs"
	facts := take(t, dir, "2.0.0", finding("lost row {key}", file, 1), finding("Lost row id", file, 2))
	got := map[string]string{}
	for slug, e := range facts {
		got[slug] = e.subsystem + ": " + e.Message
	}
	want := map[string]string{
		"lost-row-id": "datastore: lost row {key}", "lost-row-id-snapshot": "snapshot: Lost row id",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestSlugsOfAdviceAreNotGivenAgain(t *testing.T) {
	for _, advice := range []string{
		"[[record]]\nslug = 'no-room'\nmessage = 'x'",
		"[[record]]\nmessages.no-room = 'x'",
		"[[record]]\nslug = 'other'\nmessage = 'y'\nmessages.no-room = 'x'",
		"[[advice]]\nslugs = ['other']\nmessages.no-room = 'x'",
		"[[advice]]\nslug = 'no-room'\nmessage = 'x'",
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{"advice/os.toml": {Data: []byte(advice)}}); err != nil {
			t.Fatal(err)
		}
		facts := take(t, dir, "1.0.0", finding("no room", "crates/snapshot/src/a.rs", 1))
		if got := slices.Collect(maps.Keys(facts)); !slices.Equal(got, []string{"no-room-snapshot"}) {
			t.Errorf("beside %q, the new fact is %s", advice, got)
		}
	}
}

func TestEveryBuiltInSlugIsTaken(t *testing.T) {
	c, err := Open("../../../../patterns/builtin")
	if err != nil {
		t.Fatal(err)
	}
	records := builtin.Records()
	if err != nil || len(records) == 0 {
		t.Fatal(len(records), err)
	}
	for _, r := range records {
		if !c.taken[r.Slug] {
			t.Errorf("%s could be given again", r.Slug)
		}
	}
}

func TestCollidingSlugsStayReadable(t *testing.T) {
	const start = "The commit could not be written to the segment now"
	const base = "the-commit-could-not-be-written-to-the-segment-now"
	taken := slugs{}
	for _, c := range [][2]string{
		{start + ": disk full", base}, {start + ": disk gone", base + "-disk"},
		{start + ": disk slow", base + "-disk-slow"},
		{start + "!", base + "-host"}, {start + "?", base + "-2"},
		{start + ".", base + "-3"}, {"背包已满", "error"},
	} {
		if got := taken.claim(c[0], "host"); got != c[1] {
			t.Errorf("%q: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestASharedMessageBelongsToTheNode(t *testing.T) {
	panics := []scan.Finding{finding("it broke", "crates/cli/src/a.rs", 1),
		finding("it broke", "crates/table/src/a.rs", 2), finding("cli broke", "crates/cli/src/a.rs", 3)}
	for i := range panics {
		panics[i].Type = "panic"
	}
	facts := take(t, t.TempDir(), "1.0.0", panics...)
	if e := facts["it-broke"]; e.subsystem != "datastore" || e.Severity != patterns.Critical ||
		!slices.Equal(e.OtherFiles, []string{"crates/cli/src/a.rs"}) {
		t.Errorf("got %+v", e)
	}
	if e := facts["cli-broke"]; e.Severity != patterns.Error {
		t.Errorf("a panic of the CLI is %s", e.Severity)
	}
}

func TestSubsystem(t *testing.T) {
	for _, row := range []string{
		"crates/core/src/db/update.rs migration", "crates/engine/src/update.rs migration",
		"crates/engine/src/error.rs datastore",
		"crates/core/src/host/wasmtime/mod.rs wasm", "crates/core/src/host/scheduler.rs host",
		"crates/primitives/src/errno.rs module-rust",
		"crates/client-api/src/routes/subscribe.rs websocket", "crates/bindings-typescript/src/sdk/ws.ts sdk",
		"crates/bindings-macro/src/lib.rs ", "modules/chat/src/lib.rs ",
	} {
		if file, want, _ := strings.Cut(row, " "); Subsystem(file) != want {
			t.Errorf("%s: got %q, want %q", file, Subsystem(file), want)
		}
	}
}

func TestAMessageKeepsAPlaceThatPackagesDoNotShow(t *testing.T) {
	const node, library = "crates/core/src/a.rs", "crates/bindings/src/a.rs"
	dir, inLibrary := t.TempDir(), finding("page is torn", library, 7)
	take(t, dir, "1.0.0", finding("page is torn", node, 1), inLibrary)
	got := takeOnly(t, dir, "1.2.0", []string{"crates/bindings"}, inLibrary)["page-is-torn"]
	if got.File != node || got.Line != 1 || !slices.Equal(got.Releases, []string{"1.0.0..1.2.0"}) {
		t.Errorf("after packages: %+v", got.Fact)
	}
	if got = take(t, dir, "1.1.0", finding("page is torn", node, 2))["page-is-torn"]; got.Line != 2 {
		t.Errorf("after an earlier checkout: %+v", got.Fact)
	}
	if got = take(t, dir, "1.2.0", inLibrary)["page-is-torn"]; got.File != library {
		t.Errorf("after a checkout of the same release: %+v", got.Fact)
	}
}
