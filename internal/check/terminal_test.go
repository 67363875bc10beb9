package check_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/internal/check"
	"sidenote/sinks"
	"sidenote/sinks/report"
	"sidenote/test/nodetest"
)

func show(t *testing.T, o *check.Observation) string {
	var page strings.Builder
	if err := report.WriteCheck(&page, sinks.Terminal{Width: 80}, o); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestLongTableKeepsTheTrouble(t *testing.T) {
	n := nodetest.New(t)
	for i := range 30 {
		n.Publish(fmt.Sprint("game-", i))
	}
	page := show(t, run(t, n, check.Options{}))
	if strings.Count(page, "\n") > 36 || !strings.Contains(page, "and 10 smaller") {
		t.Errorf("a healthy node:\n%s", page)
	}
	nodetest.Remove(t, string(n.Publish("tiny").Path))
	if page := show(t, run(t, n, check.Options{})); !strings.Contains(page, "\ntiny ") {
		t.Errorf("the smallest database is in trouble:\n%s", page)
	}
}

func TestNamesAndPathsStayText(t *testing.T) {
	const odd = "\x1b[2J\nforged"
	n := nodetest.NewAt(t, filepath.Join(t.TempDir(), odd))
	n.Publish(odd).Write(99).FlipBit(30)
	report := run(t, n, check.Options{})
	page := show(t, report)
	for line := range strings.Lines(page) {
		if strings.Contains(line, "\x1b") || strings.HasPrefix(strings.TrimSpace(line), "forged") {
			t.Errorf("this line got out: %q", line)
		}
	}
	_, commands, _ := strings.Cut(page, "    ( cd ")
	commands, _, _ = strings.Cut(commands, "\n\n")
	if !paste(t, []string{"( cd " + commands}) {
		t.Errorf("the commands do not work as they are shown:\n%s", page)
	}
}
