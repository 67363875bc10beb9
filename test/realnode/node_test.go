//go:build unix

package realnode

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const databasePath = "/v1/database/trial"

// A node is a spacetimedb-standalone on loopback, with data and keys of its own.
type node struct {
	*process
	binary, dataDir, keyDir, stderr string
	addr, token                     string
}

func newNode(t *testing.T, binary string) *node {
	t.Helper()
	if _, err := exec.LookPath(binary); err != nil {
		t.Fatalf("SIDENOTE_NODE must be the absolute path of spacetimedb-standalone: %v", err)
	}
	dir := t.ArtifactDir()
	n := &node{binary: binary, dataDir: filepath.Join(dir, "data"), keyDir: t.TempDir(), stderr: filepath.Join(dir, "node.stderr")}
	// Here and not in start, so that a node restarted by a subtest outlives it.
	t.Cleanup(func() {
		if n.process != nil {
			n.kill()
		}
	})
	return n
}

func (n *node) launch(t *testing.T, dataDir, addr string) *process {
	t.Helper()
	cmd := exec.Command(n.binary, "start", "--listen-addr", addr, "--data-dir", dataDir, "--jwt-key-dir", n.keyDir)
	if help, _ := exec.Command(n.binary, "start", "--help").Output(); bytes.Contains(help, []byte("--non-interactive")) {
		cmd.Args = append(cmd.Args, "--non-interactive") // 1.x never asks
	}
	// These variables could turn the log file off, or a profiler's port on.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SPACETIMEDB_") })
	return startProcess(t, cmd, n.stderr)
}

// start returns when the node is listening.
func (n *node) start(t *testing.T) {
	t.Helper()
	n.addr = freeAddr(t)
	n.process = n.launch(t, n.dataDir, n.addr)
	if !n.await(func() bool { return bytes.Contains(n.logs(t), []byte("listening on "+n.addr)) }) {
		t.Fatalf("the node did not start:\n%s", read(t, n.stderr))
	}
}

// failToStart runs a second node, which has to exit with an error.
func (n *node) failToStart(t *testing.T, dataDir, addr string) {
	t.Helper()
	if n.launch(t, dataDir, addr).wait(t) == nil {
		t.Fatal("the second node exited without an error")
	}
}

// publish creates the trial's database and returns its identity.
func (n *node) publish(t *testing.T, module []byte) string {
	t.Helper()
	var caller struct{ Token string }
	must(t, json.Unmarshal(n.post(t, "/v1/identity", "", http.StatusOK), &caller))
	n.token = caller.Token

	var reply struct {
		Success struct {
			Identity string `json:"database_identity"`
		}
	}
	body := n.request(t, http.MethodPut, databasePath, string(module), http.StatusOK)
	must(t, json.Unmarshal(body, &reply))
	if reply.Success.Identity == "" {
		t.Fatalf("publishing gave no identity: %s", body)
	}
	return reply.Success.Identity
}

func (n *node) post(t *testing.T, path, body string, wantStatus int) []byte {
	t.Helper()
	return n.request(t, http.MethodPost, path, body, wantStatus)
}

func (n *node) request(t *testing.T, method, path, body string, wantStatus int) []byte {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, "http://"+n.addr+path, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	if n.token != "" {
		req.Header.Set("Authorization", "Bearer "+n.token)
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	reply, err := io.ReadAll(resp.Body)
	must(t, err)
	must(t, resp.Body.Close())
	if resp.StatusCode != wantStatus {
		t.Fatalf("%s %s: status %d, want %d: %s", method, path, resp.StatusCode, wantStatus, reply)
	}
	return reply
}

func (n *node) awaitLogged(t *testing.T, text string) {
	t.Helper()
	if !n.await(func() bool { return bytes.Contains(n.logs(t), []byte(text)) }) {
		t.Fatalf("the node did not log %q:\n%s", text, n.logs(t))
	}
}

// logs joins the node's stderr, its log and its module logs.
func (n *node) logs(t *testing.T) []byte {
	t.Helper()
	all := read(t, n.stderr)
	for _, path := range slices.Concat(n.files(t, "logs/*.log"), n.files(t, "replicas/*/module_logs/*.log")) {
		all = append(all, read(t, path)...)
	}
	return all
}

func (n *node) files(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(n.dataDir, pattern))
	must(t, err)
	return paths
}

func freeAddr(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}
