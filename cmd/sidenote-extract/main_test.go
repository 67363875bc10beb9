package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sidenote/patterns"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func extractor(t *testing.T, wantStatus int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, diagnostics bytes.Buffer
	if status := run(args, &out, &diagnostics); status != wantStatus {
		t.Fatalf("%q: exit %d, want %d: %s", args, status, wantStatus, &diagnostics)
	}
	return out.String(), diagnostics.String()
}

func TestRecordsOfAModule(t *testing.T) {
	dir := tree(t, map[string]string{
		"src/lib.rs": "fn buy() -> Result<(), String> {\n" +
			" Err(format!(\"{} cannot afford a (rare) {item}\", player.name)) }",
		"src/broken.rs": "fn f() {\n panic!(\"lost\"",
		"tests/it.rs":   `fn f() { panic!("only in a test") }`,
	})
	stdout, stderr := extractor(t, 0, "--repo", "me/game", dir)
	var got patterns.Record
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatalf("want one record, got %s: %v", stdout, err)
	}
	want := patterns.Record{
		Repo: "me/game", Slug: "cannot-afford-a-rare-item", ErrorMessage: "{} cannot afford a (rare) {item}",
		MessagePattern: `(.+?) cannot afford a \(rare\) (.+?)`, CaptureNames: []string{"name", "item"},
		ErrorType: "exception", Severity: patterns.Error, FilePath: "src/lib.rs", LineNumber: 2,
		Solutions: []string{}, SchemaVersion: 2,
	}
	want.ID = want.DeriveID()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if !regexp.MustCompile(got.MessagePattern).MatchString("Ann cannot afford a (rare) hat") {
		t.Error("the pattern does not match its message")
	}
	if !strings.Contains(stderr, "skipped src/broken.rs: line 2") {
		t.Errorf("the broken file is not named: %s", stderr)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	source := tree(t, map[string]string{"crates/core/src/lib.rs": `fn f() { panic!("it broke") }`})
	empty, hash, tooLarge := t.TempDir(), strings.Repeat("a", 40), strings.Repeat(" ", 16<<20+1)
	update := func(catalog string, more ...string) []string {
		return append([]string{"--release", "v1.0.0", "--update", catalog}, more...)
	}
	for _, c := range []struct {
		status int
		want   string
		args   []string
	}{
		{2, "give one folder", nil},
		{2, "unknown flag", []string{"--nope", source}},
		{2, "need --update", []string{"--release", "v1.0.0", source}},
		{2, "needs --release", []string{"--update", empty, source}},
		{2, "is not a release", []string{"--update", empty, "--release", "v2.0.0-rc1", source}},
		{2, "40 hex digits", update(empty, "--commit", "abc", source)},
		{2, "leave --repo out", update(empty, "--repo", "me/game", source)},
		{1, "absent", []string{filepath.Join(empty, "absent")}},
		{1, "is a file", []string{filepath.Join(source, "crates/core/src/lib.rs")}},
		{1, "has no Rust", []string{empty}},
		{1, "every source file", []string{tree(t, map[string]string{"a.rs": "}"})}},
		{1, "give --commit", update(empty, source)},
		{1, "top folder", update(empty, "--commit", hash, filepath.Join(source, "crates"))},
		{1, "read the catalog", update(filepath.Join(empty, "absent"), "--commit", hash, source)},
		{1, "x.jsonl:2", update(tree(t, map[string]string{"facts/x.jsonl": "\n{"}), "--commit", hash, source)},
		{1, "line 2: unknown key advice.step",
			update(tree(t, map[string]string{"advice/x.toml": "[[advice]]\nstep = 1"}), "--commit", hash, source)},
		{1, "x.jsonl: larger than the limit of 16 MiB",
			update(tree(t, map[string]string{"facts/x.jsonl": tooLarge}), "--commit", hash, source)},
		{1, "package.json: larger than the limit of 16 MiB",
			update(empty, tree(t, map[string]string{"package/package.json": tooLarge}))},
		{1, "x.toml", update(tree(t, map[string]string{"advice/x.toml": "["}), "--commit", hash, source)},
	} {
		if stdout, stderr := extractor(t, c.status, c.args...); stdout != "" || !strings.Contains(stderr, c.want) {
			t.Errorf("%q: stdout %q, stderr %q, want %q there", c.args, stdout, stderr, c.want)
		}
	}
}

func TestTakeInACheckout(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	checkout := tree(t, map[string]string{
		"crates/snapshot/src/lib.rs": `fn f() { panic!("page is torn"); bail!("page is gone") }`,
		"crates/bench/src/lib.rs":    `fn f() { panic!("too slow") }`,
	})
	git := func(args ...string) string {
		options := []string{"-C", checkout, "-c", "user.name=t", "-c", "user.email=t@example.com"}
		out, err := exec.CommandContext(t.Context(), "git", append(options, args...)...).Output()
		if err != nil {
			t.Fatal(args, err)
		}
		return strings.TrimSpace(string(out))
	}
	git("init")
	git("commit", "--allow-empty", "--no-gpg-sign", "-m", "release")
	folder := tree(t, map[string]string{"advice/a.toml": "\ufeff[[advice]]\r\nslugs = [\"page-is-gone\"]\r\n"})

	stdout, stderr := extractor(t, 0, "--release", "v2.9.0", "--update", folder, checkout)
	const listed = "page-is-torn\t2.9.0\tcrates/snapshot/src/lib.rs:1\t\"page is torn\"\n"
	if stdout != listed || !strings.Contains(stderr, "2 new, 1 without advice") {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
	for file, want := range map[string]string{
		"releases.jsonl":       `{"version":"2.9.0","commit":"` + git("rev-parse", "HEAD") + `"}`,
		"facts/snapshot.jsonl": `"message":"page is torn","type":"panic","severity":"critical"`,
	} {
		if got, err := os.ReadFile(filepath.Join(folder, file)); !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s = %s (%v), want %s in it", file, got, err, want)
		}
	}
	_, stderr = extractor(t, 1, "--release", "v2.9.0", "--commit", strings.Repeat("b", 40), "--update", folder,
		checkout)
	if !strings.Contains(stderr, "check out its tag") {
		t.Errorf("another commit for a known release: %s", stderr)
	}
}

// crate gives the files of an unpacked crate of release 2.9.0.
func crate(files map[string]string, name, folder, commit, source string) map[string]string {
	files[name+"-2.9.0/.cargo_vcs_info.json"] = fmt.Sprintf(`{"git": {"sha1": %q}, "path_in_vcs": %q}`, commit, folder)
	files[name+"-2.9.0/src/lib.rs"] = source
	return files
}

func TestPackagesGiveTheFactsOfACheckout(t *testing.T) {
	const rust, typeScript = `fn f() { panic!("page is torn") }`, `throw new Error("table is unknown")`
	commit := strings.Repeat("a", 40)
	packages := map[string]string{
		"package/package.json": `{"version": "2.9.0"}`, "package/src/lib/a.ts": typeScript,
		"spacetimedb-fork-9.3.0/.cargo_vcs_info.json": "{}", "spacetimedb-fork-9.3.0/src/lib.rs": rust,
	}
	crate(packages, "other", "crates/other", "b", `fn f() { panic!("not upstream's") }`)
	dir := tree(t, crate(packages, "spacetimedb-table", "crates/table", commit, rust))
	checkout := tree(t, map[string]string{
		"crates/table/src/lib.rs": rust, "crates/bindings-typescript/src/lib/a.ts": typeScript,
	})
	folder := t.TempDir()
	want, _ := extractor(t, 0, "--release", "v2.9.0", "--commit", commit, "--update", t.TempDir(), checkout)
	for _, c := range [][2]string{
		{dir, `,"only":["crates/bindings-typescript","crates/table"]`}, {checkout, ""}, {dir, ""},
	} {
		args := []string{"--release", "v2.9.0", "--update", folder, c[0]}
		if c[0] == checkout {
			args = append(args, "--commit", commit)
		}
		if got, _ := extractor(t, 0, args...); got != want || strings.Count(got, "\n") != 2 {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		release := `{"version":"2.9.0","commit":"` + commit + `"` + c[1] + "}\n"
		if got, err := os.ReadFile(filepath.Join(folder, "releases.jsonl")); string(got) != release {
			t.Errorf("got %s (%v), want %s", got, err, release)
		}
	}
}

func TestPackagesThatDoNotFitAreRefused(t *testing.T) {
	const source = `fn f() { panic!("it broke") }`
	core := func() map[string]string {
		return crate(map[string]string{}, "spacetimedb-core", "crates/core", "a", source)
	}
	for want, files := range map[string]map[string]string{
		"is of commit b, not a":    crate(core(), "spacetimedb-lib", "crates/lib", "b", source),
		"outside the repository":   crate(core(), "spacetimedb-lib", "../lib", "a", source),
		"is of release 2.8.3, not": {"package/package.json": `{"version": "2.8.3"}`},
		"package.json: unexpected": {"package/package.json": "{"},
		"this release's packages":  {"spacetimedb-2.8.3/.cargo_vcs_info.json": "{}", "spacetimedb-2.8.3/a.rs": source},
	} {
		_, stderr := extractor(t, 1, "--release", "v2.9.0", "--update", t.TempDir(), tree(t, files))
		if !strings.Contains(stderr, want) {
			t.Errorf("got %q, want %q there", stderr, want)
		}
	}
}
