//go:build unix

package realnode

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"testing"
)

// A fault is something done to a running node, which it leaves running.
type fault struct {
	name    string
	provoke func(*testing.T, *node)
	// logged is what the node writes. Waiting for it first tells a node that
	// changed its words from a sidecar that missed them.
	logged string
	want   event
}

func TestBesideRealNode(t *testing.T) {
	binary := os.Getenv("SIDENOTE_NODE")
	if binary == "" {
		t.Skip("set SIDENOTE_NODE to the path of an installed spacetimedb-standalone to run this trial")
	}
	n := newNode(t, binary)
	module := loadModule(t)
	n.start(t)
	sidecar := follow(t, n)
	database := n.publish(t, module)

	for _, f := range []fault{
		{"bad SQL", misspellSelect, "sql parser error",
			event{Slug: "sql-not-a-statement"}},
		{"bad module", publishWebPage, "failed to parse WebAssembly module",
			event{Slug: "wasm-parse-bad-magic-number"}},
		{"taken port", startOnTakenPort, "is already in use",
			event{Slug: "port-is-already-in-use-please-free-up-the-port", Severity: "critical"}},
		{"locked data directory", startOnLockedDataDir, "cannot take lock on database",
			event{Slug: "cannot-take-lock-on-database-spacetime-pid-alread", Severity: "critical"}},
		{"panicking reducer", eraseMissingNote, "called `Option::unwrap()` on a `None` value",
			event{Slug: "unwrap-on-none-in-module", Database: database, Function: "erase_note"}},
		{"damaged commitlog", damageCommitlog, "invalid commit in segment 0: ",
			event{Slug: "commitlog-damaged-transactions-lost", Severity: "critical"}},
	} {
		t.Run(f.name, func(t *testing.T) {
			f.provoke(t, n)
			n.awaitLogged(t, f.logged)
			sidecar.awaitEvent(t, f.logged, f.want)
		})
	}
	if err := sidecar.stop(t); err != nil {
		t.Errorf("sidenote follow, when told to stop: %v\n%s", err, read(t, sidecar.stderr))
	}
}

func misspellSelect(t *testing.T, n *node) {
	n.post(t, databasePath+"/sql", "SELEC * FROM note", http.StatusBadRequest)
}

func publishWebPage(t *testing.T, n *node) {
	n.post(t, "/v1/database", "<html>not a module</html>", http.StatusInternalServerError)
}

func startOnTakenPort(t *testing.T, n *node) {
	n.failToStart(t, t.TempDir(), n.addr)
}

func startOnLockedDataDir(t *testing.T, n *node) {
	n.failToStart(t, n.dataDir, freeAddr(t))
}

func eraseMissingNote(t *testing.T, n *node) {
	const statusReducerFailed = 530
	n.post(t, databasePath+"/call/erase_note", "[404]", statusReducerFailed)
}

// damageCommitlog changes a stored row, so that its commit's checksum is wrong.
func damageCommitlog(t *testing.T, n *node) {
	const text, query = "a note to be damaged", "SELECT * FROM note"
	n.post(t, databasePath+"/call/write_note", fmt.Sprintf("[1, %q]", text), http.StatusOK)
	// A confirmed read returns only when the write is on disk.
	n.post(t, databasePath+"/sql?confirmed=true", query, http.StatusOK)
	// How the node exits on a signal is not on trial.
	_ = n.stop(t)

	damaged := false
	for _, segment := range n.files(t, "replicas/*/clog/*.stdb.log") {
		data := read(t, segment)
		if at := bytes.Index(data, []byte(text)); at >= 0 {
			data[at] ^= 1
			must(t, os.WriteFile(segment, data, 0o600))
			damaged = true
		}
	}
	n.start(t)
	if !damaged {
		t.Fatalf("no commitlog segment holds %q", text)
	}
	// The node opens a database only when it is asked for.
	n.post(t, databasePath+"/sql", query, http.StatusOK)
}
