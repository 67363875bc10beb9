//go:build linux

package golden

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

func run(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(binary.Path(), args...)
	cmd.Dir, cmd.Env = "testdata", []string{} // no variable may name a receiver
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return string(out)
}

func compare(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		nodetest.WriteFile(t, path, got)
	}
	if want := string(nodetest.ReadFile(t, path)); got != want {
		t.Errorf("%s differs. Got:\n%s", path, got)
	}
}

// transcript gives what a webhook hears of a replay. It goes by problem, since their order depends on the pace.
func transcript(t *testing.T, log string) string {
	var mutex sync.Mutex
	var messages [][2]string
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m struct {
			Title, Place, State string
			Count               int
			Event               struct{ Slug, Severity, Fix string }
		}
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Error(err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		messages = append(messages, [2]string{m.Title + m.Place, fmt.Sprintf("%s: %s (%s) ×%d\n  %s %s: %s\n",
			m.State, m.Title, m.Place, m.Count, m.Event.Severity, m.Event.Slug, m.Event.Fix)})
	}))
	run(t, "replay", "--webhook", hook.URL, log)
	hook.Close()
	slices.SortStableFunc(messages, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	var all strings.Builder
	for _, message := range messages {
		all.WriteString(message[1])
	}
	return all.String()
}

func TestSavedLogs(t *testing.T) {
	for _, name := range []string{"commitlog-damaged", "disk-full", "game", "systemctl-stop", "table-dropped"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compare(t, name+".report", run(t, "report", "--format", "pretty", name+".log"))
			compare(t, name+".chat", transcript(t, name+".log"))
		})
	}
}

// ofThisMachine matches the lines of a report that tell of the disk and the journal.
var ofThisMachine = regexp.MustCompile(`(?m)^(  disk |Blind spot: Not read from the journal).*\n( {12}.*\n)*`)

func TestDataDirectories(t *testing.T) {
	for name, harm := range map[string]func(*nodetest.Node, *nodetest.Database){
		"sound":         func(*nodetest.Node, *nodetest.Database) {},
		"flipped-bit":   func(_ *nodetest.Node, shop *nodetest.Database) { shop.FlipBit(30) },
		"cut-short":     func(_ *nodetest.Node, shop *nodetest.Database) { shop.Cut(40, 0) },
		"lost-replica":  func(_ *nodetest.Node, shop *nodetest.Database) { nodetest.Remove(t, string(shop.Path)) },
		"broken-config": func(n *nodetest.Node, _ *nodetest.Database) { nodetest.WriteFile(t, n.Dir.Config(), "[logs") },
	} {
		t.Run(name, func(t *testing.T) {
			n := nodetest.New(t)
			if disk := run(t, "check", string(n.Dir)); strings.Contains(disk, "check-disk-") {
				t.Skip("this machine's disk is nearly full, which every report would tell of")
			}
			harm(n, n.Publish("shop").Write(100))
			report := run(t, "report", "--format", "pretty", "--data-dir", string(n.Dir))
			report = strings.ReplaceAll(ofThisMachine.ReplaceAllString(report, ""), string(n.Dir), "DATA")
			// Where a line is wrapped depends on the length of the path, so each sentence gets a line instead.
			compare(t, name+".report", strings.ReplaceAll(strings.Join(strings.Fields(report), " "), ". ", ".\n")+"\n")
		})
	}
}
