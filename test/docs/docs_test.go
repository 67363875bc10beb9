//go:build linux && cgo

package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

const root = "../.."

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// find lists the files that match the patterns, each of which must match.
func find(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are sound
		if len(found) == 0 {
			t.Fatal("nothing matches " + pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

func pages(t *testing.T) []string  { return find(t, "*.md", "docs/*.md", "docs/*/*.md") }
func guides(t *testing.T) []string { return find(t, "docs/guides/*.md") }

func TestTheReadmeShowsWhatTheDemoPrints(t *testing.T) {
	cmd := exec.Command(binary.Path(), "replay", "--format", "pretty", "test/logs/demo.log")
	cmd.Dir = root
	printed, err := cmd.Output()
	shown := regexp.MustCompile("(?s)```text\n(.+?)```").FindStringSubmatch(read(t, root+"/README.md"))
	if err != nil || shown == nil || !strings.Contains(string(printed), shown[1]) {
		t.Errorf("%v; it prints:\n%s", err, printed)
	}
}

func TestGuidesAreShortAndStartWithTheCommand(t *testing.T) {
	for _, guide := range guides(t) {
		text := read(t, guide)
		if words := len(strings.Fields(text)); words >= 900 {
			t.Errorf("%s has %d words", guide, words)
		}
		if _, body, _ := strings.Cut(text, "\n\n"); !strings.HasPrefix(body, "```sh\n") {
			t.Errorf("%s has no command under its title", guide)
		}
	}
}

// The scenes run only what is in an "sh" block. So a sentence may name a command, but bring in no new one.
func TestGuidesHaveNoCommandOutsideTheirBlocks(t *testing.T) {
	var commands string
	for _, guide := range guides(t) {
		for _, b := range blocks(read(t, guide)) {
			if b.kind == "sh" {
				commands += b.text + "\n"
			}
		}
	}
	inline := regexp.MustCompile("`((?:sudo|sidenote|sidenote-extract|spacetime|systemctl|journalctl) [^`]+)`")
	for _, guide := range guides(t) {
		prose := fenced.ReplaceAllString(read(t, guide), "")
		if strings.Contains(prose, "\n    ") {
			t.Errorf("%s has an indented block", guide)
		}
		for _, found := range inline.FindAllStringSubmatch(prose, -1) {
			if !strings.Contains(commands, found[1]) && notRun[found[1]] == "" {
				t.Errorf("%s: nothing runs %s", guide, found[0])
			}
		}
	}
}

// leadsSomewhere reports whether the file is there, and has a heading for the anchor, if there is an anchor.
func leadsSomewhere(path, anchor string) bool {
	if _, err := os.Stat(path); err != nil || anchor == "" {
		return err == nil
	}
	text, _ := os.ReadFile(path) // then it has no headings
	punctuation := regexp.MustCompile(`[^\w -]`)
	headings := regexp.MustCompile(`(?m)^#+ (.+)`).FindAllStringSubmatch(fenced.ReplaceAllString(string(text), ""), -1)
	return slices.ContainsFunc(headings, func(heading []string) bool {
		return anchor == strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-")
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if !leadsSomewhere(target, found[2]) {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
}

func TestPagesThatAnyFileNamesExist(t *testing.T) {
	git := tools.Need(t, "git")
	// What precedes "docs/" is part of the match, so that another project's URL can be told from a path of ours.
	out, err := exec.Command(git, "-C", root, "grep", "--no-index", "--exclude-standard", "-InoE",
		`[[:alnum:]:./_-]*docs/[[:alnum:]/_-]+\.md(#[[:alnum:]_-]+)?`).Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		path, anchor, _ := strings.Cut(strings.TrimSpace(line[strings.LastIndex(line, "docs/"):]), "#")
		if !strings.Contains(line, "://") && !leadsSomewhere(filepath.Join(root, path), anchor) {
			t.Errorf("no such page: %s", line)
		}
	}
}
