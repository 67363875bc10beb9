// Package fleet_test runs sidenote with its metrics, OTLP and webhook outputs, on loopback.
package fleet_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var need = tools.Need

// await polls text until it matches, and gives the last group.
func await(t *testing.T, pattern string, text func() string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := text()
		if match := wanted.FindStringSubmatch(got); match != nil {
			return match[len(match)-1]
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s in:\n%s", pattern, got[max(0, len(got)-5000):])
		}
	}
}

// A transcript is text that grows while a test reads it.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (r *transcript) Write(p []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.text.Write(p)
}

func (r *transcript) String() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.text.String()
}

// mock answers with status, or never if that is zero, and keeps each request's body as a line.
func mock(t *testing.T, status int) (url string, bodies *transcript) {
	bodies = new(transcript)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(bodies, "%s\n", body)
		if status == 0 {
			<-r.Context().Done()
		} else {
			http.Error(w, r.URL.Path, status)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/SECRET", bodies
}

// page gives a function that fetches a URL's status and body.
func page(url string) func() string {
	return func() string {
		response, err := http.Get(url)
		if err != nil {
			return err.Error()
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.Status + "\n" + string(body)
	}
}

type process struct {
	*exec.Cmd
	stdout, stderr transcript
}

// start runs a command until the test ends.
func start(t *testing.T, words ...string) *process { return command(t, words...).start(t) }

// command prepares a command, which is killed if it hangs. Leading NAME=VALUE words
// are its environment: no variable of this machine can send events elsewhere.
func command(t *testing.T, words ...string) *process {
	env := []string{"PATH=" + os.Getenv("PATH")}
	for ; strings.Contains(words[0], "="); words = words[1:] {
		env = append(env, words[0])
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, words[0], words[1:]...)}
	p.Env, p.Stdout, p.Stderr = env, &p.stdout, &p.stderr
	return p
}

func (p *process) start(t *testing.T) *process {
	check(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

func (p *process) status() int {
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

// address waits for a sidenote to listen.
func (p *process) address(t *testing.T) string {
	return await(t, `serving metrics on http://(\S+)/metrics`, p.stderr.String)
}

func appendTo(t *testing.T, path, text string) string {
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	check(t, err)
	_, err = file.WriteString(text)
	check(t, err)
	check(t, file.Close())
	return path
}

// A node has a log, and records for the errors "alpha" and "beta", and the critical "gamma".
type node struct{ dir, log, catalog string }

func newNode(t *testing.T) node {
	dir := t.TempDir()
	return node{dir, appendTo(t, filepath.Join(dir, "node.log"), ""), appendTo(t, filepath.Join(dir, "records.yaml"), `
- {slug: alpha, messagePattern: "the alpha gadget broke", severity: error, solutions: [Mend alpha.]}
- {slug: beta, messagePattern: "the beta gadget broke", severity: error, solutions: [Mend beta.]}
- {slug: gamma, messagePattern: "the gamma gadget broke", severity: critical, solutions: [Mend gamma.]}
`)}
}

func (n node) fail(t *testing.T, gadget string, times int) {
	appendTo(t, n.log, strings.Repeat(entry("ERROR", "the "+gadget+" gadget broke"), times))
}

func entry(level, message string) string {
	return fmt.Sprintf("2026-03-01T10:00:00.000000Z %5s crates/core/src/a.rs:1: %s\n", level, message)
}

func (n node) replay(more ...string) []string {
	return append([]string{binary.Path(), "replay", n.log, "--no-builtin", "--catalog", n.catalog}, more...)
}

func (n node) follow(more ...string) []string {
	return append([]string{
		binary.Path(), "follow", "--file", n.log, "--from", "start", "--state", filepath.Join(n.dir, "state"),
		"--no-builtin", "--catalog", n.catalog, "--listen", "127.0.0.1:0", "--host", "db1",
	}, more...)
}
