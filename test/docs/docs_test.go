//go:build linux && cgo

package docs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

const root = "../.."

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	top, _ := filepath.Glob(root + "/*.md")
	manual, _ := filepath.Glob(root + "/docs/*.md")
	if len(top) == 0 || len(manual) == 0 {
		t.Fatal("found no pages")
	}
	return append(top, manual...)
}

func TestTheReadmeShowsWhatTheDemoPrints(t *testing.T) {
	cmd := exec.Command(binary.Path(), "replay", "--format", "pretty", "test/logs/demo.log")
	cmd.Dir = root
	printed, err := cmd.Output()
	shown := regexp.MustCompile("(?s)```text\n(.+?)```").FindStringSubmatch(read(t, root+"/README.md"))
	if err != nil || shown == nil || !strings.Contains(string(printed), shown[1]) {
		t.Errorf("%v; it prints:\n%s", err, printed)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w\n #-]`)
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			headings := strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(read(t, target), "")), " ", "-")
			if found[2] != "" && !strings.Contains(headings, "#-"+found[2]+"\n") {
				t.Errorf("%s: no heading for %s", page, found[0])
			}
		}
	}
}

// machine lays out what the pages take for granted: a node's data, a module, and the programs around them.
const machine = `
mkdir -p bin spacetime/data/logs srv/a server journal
for copy in spacetime/data/logs/spacetime-standalone.log srv/a/node.log module.log; do cp "$ROOT/test/logs/demo.log" $copy; done
echo 'version = "2.8.3"' > spacetime/data/metadata.toml
echo '2026-12-25T09:00:00.000000Z ERROR: join: player 7 has no guild' >> spacetime/data/logs/spacetime-standalone.log
echo 'fn f() -> Result<(), String> { Err("the gate is shut for the night".into()) }' > server/lib.rs
cp -r "$ROOT/configs" .
for program in spacetime docker; do printf '#!/bin/sh\ncat %s/module.log\n' "$PWD" > bin/$program; chmod +x bin/$program; done
printf '%s\n' "__REALTIME_TIMESTAMP=$(date +%s)000000" __MONOTONIC_TIMESTAMP=1 _BOOT_ID=0123456789abcdef0123456789abcdef \
	_SYSTEMD_UNIT=spacetimedb.service 'MESSAGE=Error: no start' '' | systemd-journal-remote -o "$PWD/journal/a.journal" -
ln -s "$SIDENOTE" bin/sidenote
go build -C "$ROOT" -buildvcs=false -o "$PWD/bin/" ./cmd/sidenote-extract
`

func TestCommandsThatThePagesShow(t *testing.T) {
	tools.Need(t, "systemd-journal-remote")
	dir := t.TempDir()
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	shell := func(script string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "PATH="+dir+"/bin:"+os.Getenv("PATH"), "XDG_DATA_HOME="+dir, "ROOT="+checkout, "SIDENOTE="+binary.Path())
		return cmd
	}
	if out, err := shell(machine).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	here := strings.NewReplacer("/stdb/data", dir+"/spacetime/data", "/srv/", dir+"/srv/", "/usr/share/doc/sidenote/examples", checkout+"/test/logs",
		"--unit spacetimedb", "--unit spacetimedb --journal-dir journal")
	command := regexp.MustCompile(`(?m)^(?: {4})?(?:\$ )?((?:[^|\n]+ \| )?sidenote(?:-extract| replay| follow| report| explain| catalog)\b[^#\n]*)`)
	// These would reach the machine's own journal or ports, so only their flags are checked. Other tests run them.
	reachesOut := regexp.MustCompile(`--journal-out|--listen|--otlp|--webhook`)
	ran := 0
	for _, page := range pages(t) {
		for _, found := range command.FindAllStringSubmatch(read(t, page), -1) {
			line := here.Replace(found[1])
			if strings.Contains(line, "`") {
				continue // prose
			}
			if reachesOut.MatchString(line) {
				line += " --help"
			}
			run := func() ([]byte, error) { return shell(line).CombinedOutput() }
			if strings.HasPrefix(line, "sidenote follow") && !reachesOut.MatchString(line) {
				state := t.TempDir()
				run = func() ([]byte, error) { return untilSaved(shell("exec "+line+" --state "+state), state+"/state.json") }
			}
			if out, err := run(); err != nil {
				t.Errorf("%s: %s: %v\n%s", page, found[1], err, out)
			}
			ran++
		}
	}
	if ran < 20 {
		t.Errorf("found only %d commands", ran)
	}
}

// untilSaved lets a follower run until it has saved its state, and then stops it.
func untilSaved(cmd *exec.Cmd, state string) ([]byte, error) {
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return []byte(out.String()), fmt.Errorf("it ended by itself: %w", err)
		case <-time.After(20 * time.Millisecond):
			if _, err := os.Stat(state); err == nil && cmd.Process.Signal(syscall.SIGTERM) == nil {
				err := <-ended
				return []byte(out.String()), err
			}
		}
	}
}
