//go:build unix

package realnode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Every site begins with allRows notes in its database, and a backup from when it had backedUpRows.
const allRows, backedUpRows = 60, 20

// A site is one operator's machine: a node, its data, a backup and the spacetime command, all under one folder.
type site struct {
	*testing.T
	*bench
	root, addr string
	owner      owner

	// How the node is started. A fault and its fix may change these.
	keyFlags, flags []string
	limits          string   // shell commands that run before it
	launcher        []string // a command that it runs under
	user            *syscall.Credential

	node    *process
	command string   // the shell line that fails, for a fault of the spacetime command
	env     []string // for shell lines, if they need more than the site's own commands
	step    string   // the advice that is being followed
}

// An owner is who published the database.
type owner struct{ token, database string }

func newSite(t *testing.T, b *bench, root string) *site {
	s := &site{T: t, bench: b, root: root, addr: freeAddr(t)}
	s.keyFlags = []string{"--jwt-key-dir", s.path("keys")}
	t.Cleanup(func() {
		if s.node != nil {
			s.node.kill()
		}
	})
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

// start starts the node unless it runs. If it exits instead, start gives its last words.
func (s *site) start() (failure string) {
	if s.isRunning() {
		return ""
	}
	args := slices.Concat([]string{"-c", s.limits + "\n" + `exec "$0" "$@"`}, s.launcher, []string{s.binary, "start"})
	if s.release != oldRelease {
		args = append(args, "--non-interactive")
	}
	place := []string{"--listen-addr", s.addr, "--data-dir", s.path("data")}
	cmd := exec.Command("sh", slices.Concat(args, place, s.keyFlags, s.flags)...)
	cmd.Env, cmd.SysProcAttr = []string{"NO_COLOR=1"}, &syscall.SysProcAttr{Credential: s.user}
	stdout, err := os.Create(s.path("stdout"))
	must(s.T, err)
	cmd.Stdout = stdout
	must(s.T, os.RemoveAll(s.path("stderr")))
	s.node = startProcess(s.T, cmd, s.path("stderr"))
	must(s.T, stdout.Close())
	if s.node.await(func() bool { return s.logLine("listening on") != "" && s.answers() }) {
		return ""
	}
	return s.lastWords()
}

func (s *site) mustStart() {
	s.Helper()
	if failure := s.start(); failure != "" {
		s.Fatalf("the node did not start: %s", failure)
	}
}

func (s *site) answers() bool {
	status, _ := s.ask(http.MethodGet, "/v1/health", "")
	return status != 0
}

func (s *site) isRunning() bool {
	if s.node == nil {
		return false
	}
	select {
	case <-s.node.exited:
		return false
	default:
		return true
	}
}

func (s *site) lastWords() string {
	err := s.node.wait(s.T)
	return fmt.Sprintf("%s\n%v", read(s.T, s.path("stderr")), err)
}

func (s *site) stop() {
	if s.isRunning() {
		_ = s.node.stop(s.T) // how the node exits on a signal is not on trial
	}
}

// logLine gives the first line of the node's present run that holds the text.
func (s *site) logLine(text string) string {
	for line := range bytes.Lines(read(s.T, s.path("stdout"))) {
		if bytes.Contains(line, []byte(text)) {
			return string(line)
		}
	}
	return ""
}

// ask makes a request as the owner. The status is 0 if no answer comes.
func (s *site) ask(method, path, body string) (status int, reply string) {
	request, err := http.NewRequestWithContext(s.Context(), method, "http://"+s.addr+path, strings.NewReader(body))
	must(s.T, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if s.owner.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.owner.token)
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	must(s.T, err)
	return response.StatusCode, string(data)
}

// demand starts the node and makes a request that has to succeed. It decodes the reply into result, if there is one.
func (s *site) demand(method, path, body string, result any) {
	s.Helper()
	s.mustStart()
	status, reply := s.ask(method, path, body)
	if status != http.StatusOK {
		s.Fatalf("%s %s: status %d: %s\n%s", method, path, status, reply, read(s.T, s.path("stderr")))
	}
	if result != nil {
		must(s.T, json.Unmarshal([]byte(reply), result))
	}
}

func (s *site) newToken() string {
	var caller struct{ Token string }
	s.demand(http.MethodPost, "/v1/identity", "", &caller)
	return caller.Token
}

// publish takes a database's name or identity, and a query string if any.
func (s *site) publish(database string) {
	var reply struct {
		Success struct {
			Identity string `json:"database_identity"`
		}
	}
	s.demand(http.MethodPut, "/v1/database/"+database, string(s.module), &reply)
	s.owner.database = reply.Success.Identity
}

// writeNotes returns when the notes from the first to the last are on disk.
func (s *site) writeNotes(first, last int) {
	for id := first; id <= last; id++ {
		s.demand(http.MethodPost, databasePath+"/call/write_note", fmt.Sprintf("[%d, %q]", id, noteText(id)), nil)
	}
	s.rows()
	if s.release == oldRelease { // it has no confirmed reads
		s.node.await(func() bool { return bytes.Contains(read(s.T, s.newestSegment()), []byte(noteText(last))) })
	}
}

func noteText(id int) string { return fmt.Sprintf("note %04d %s", id, strings.Repeat("~", 200)) }

const allNotes = "SELECT * FROM note"

func (s *site) rows() int { return len(s.notes()) }

func (s *site) notes() notes {
	s.Helper()
	var results []struct{ Rows [][2]any }
	s.demand(http.MethodPost, databasePath+"/sql?confirmed=true", allNotes, &results)
	found := notes{}
	for _, row := range results[0].Rows {
		found[int(row[0].(float64))] = row[1].(string)
	}
	return found
}

// query starts the node and asks for the notes. It gives the error that the operator sees, if any.
func (s *site) query() (failure string) {
	if failure := s.start(); failure != "" {
		return failure
	}
	switch status, reply := s.ask(http.MethodPost, databasePath+"/sql?confirmed=true", allNotes); status {
	case http.StatusOK:
		return ""
	case 0:
		return s.lastWords()
	default:
		return fmt.Sprintf("%s\nstatus %d", reply, status)
	}
}

// try runs shell lines in the site's folder, with its own spacetime and sidenote commands.
func (s *site) try(script string) (output string, err error) {
	cmd := exec.CommandContext(s.Context(), "bash", "-c", `PATH="$1:$2:$PATH"; `+script,
		"bash", s.path("bin"), filepath.Dir(s.sidenote))
	cmd.Dir = s.root
	cmd.Env = append([]string{"HOME=" + s.root, "PATH=/usr/bin:/bin:/usr/sbin", "NO_COLOR=1"}, s.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// sh runs shell lines that have to succeed.
func (s *site) sh(script string) string {
	s.Helper()
	output, err := s.try("set -e\n" + script)
	if err != nil {
		s.Fatalf("%s\n%v: %s", script, err, output)
	}
	return output
}

func (s *site) write(name, text string) {
	must(s.T, os.MkdirAll(filepath.Dir(s.path(name)), 0o750))
	must(s.T, os.WriteFile(s.path(name), []byte(text), 0o600))
}

// edit replaces text that a file has to hold.
func (s *site) edit(name, old, replacement string) {
	s.Helper()
	text := string(read(s.T, s.path(name)))
	if !strings.Contains(text, old) {
		s.Fatalf("%s does not hold %q", name, old)
	}
	s.write(name, strings.Replace(text, old, replacement, 1))
}
