package check_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/test/nodetest"
)

// A hastyClock skips each wait, and does something else in its place.
type hastyClock struct {
	instead func()
	skipped time.Duration
}

func (c *hastyClock) Now() time.Time { return time.Now().Add(c.skipped) }

func (c *hastyClock) After(wait time.Duration) <-chan time.Time {
	if c.skipped += max(wait, 0); c.instead != nil {
		c.instead()
	}
	return time.After(0)
}

// run leaves out what depends on this machine's disk, and never asks an address that a test did not name.
func run(t *testing.T, n *nodetest.Node, options check.Options) *check.Observation {
	t.Helper()
	return runWith(t, &node.Monitor{Dir: n.Dir, NoProbe: true}, options)
}

func runWith(t *testing.T, monitor *node.Monitor, options check.Options) *check.Observation {
	t.Helper()
	options.Clock = cmp.Or[check.Clock](options.Clock, new(hastyClock))
	report, err := check.Run(t.Context(), monitor, options)
	if err != nil {
		t.Fatal(err)
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f check.Finding) bool {
		return f.Slug == "check-disk-filling"
	})
	return report
}

// verdict gives the first database's next start and the findings, as in "starts 99: torn-write".
func verdict(report *check.Observation) string {
	text := "no database"
	if len(report.Databases) > 0 {
		text = string(report.Databases[0].NextStart)
		if last := report.Databases[0].LastTransaction; last != nil {
			text += fmt.Sprint(" ", *last)
		}
	}
	for i, f := range report.Findings {
		if i == 0 {
			text += ":"
		}
		text += " " + strings.TrimPrefix(f.Slug, "check-")
	}
	return text
}

func expect(t *testing.T, report *check.Observation, want string) {
	t.Helper()
	if got := verdict(report); got != want {
		t.Fatalf("got %q, want %q\n%+v\n%v", got, want, report.Findings, report.Skipped)
	}
	if strings.Contains(want, "blank-commits") && strings.Contains(report.Summary, "will open") {
		t.Errorf("the summary promises what only a start can show: %s", report.Summary)
	}
}

// paste runs commands as a shell would that they were pasted into, and shows that the shell lives on unmoved.
func paste(t *testing.T, commands []string) (succeeded bool) {
	t.Helper()
	if _, err := exec.LookPath("flock"); err != nil {
		t.Skip("needs a POSIX shell and flock")
	}
	shell := exec.Command("sh", "-s")
	shell.Dir = t.TempDir()
	shell.Stdin = strings.NewReader("before=$PWD\n" + strings.Join(commands, "\n") +
		"\nstatus=$?; [ \"$before\" = \"$PWD\" ] && echo \"alive $status\"\n")
	out, err := shell.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "alive") {
		t.Fatalf("the shell did not live on: %v\n%s", err, out)
	}
	return strings.Contains(string(out), "alive 0")
}

// contents gives every file below a folder.
func contents(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = string(nodetest.ReadFile(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
