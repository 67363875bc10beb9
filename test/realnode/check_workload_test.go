//go:build unix

package realnode

import (
	"bytes"
	"context"
	endian "encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"sidenote/internal/check"
	"sidenote/test/internal/binary"
)

// A trial is a node with the module published, and sidenote.
type trial struct {
	*node
	sidenote string
	module   []byte
}

// smallSegments makes a node from 2.3.0 on rotate, take snapshots and compress every 16 KiB.
const smallSegments = "[commitlog]\nmax-segment-size = 16384\n"

func newTrial(t *testing.T, config string) *trial {
	standalone := os.Getenv("SIDENOTE_NODE")
	if standalone == "" {
		t.Skip("set SIDENOTE_NODE to the path of an installed spacetimedb-standalone to run this trial")
	}
	r := &trial{newNode(t, standalone), binary.Path(), loadModule(t)}
	if r.sidenote == "" {
		r.sidenote = buildSidenote(t)
	}
	must(t, os.MkdirAll(r.dataDir, 0o755))
	config = "[logs]\ndirectives = [\"info\", \"spacetimedb_standalone=debug\"]\n" + config
	must(t, os.WriteFile(filepath.Join(r.dataDir, "config.toml"), []byte(config), 0o644))
	r.start(t)
	r.publish(t, r.module)
	return r
}

func (r *trial) check(t *testing.T, args ...string) *check.Observation {
	t.Helper()
	out, err := exec.Command(r.sidenote, append([]string{"check", "--format", "json", r.dataDir}, args...)...).Output()
	var report struct {
		check.Observation
		NotChecked []string `json:"not_checked"`
	}
	if json.Unmarshal(out, &report) != nil {
		t.Fatalf("sidenote check gave no report: %v\n%s", err, out)
	}
	for _, text := range report.NotChecked {
		report.Skipped = append(report.Skipped, check.Skip{Text: text})
	}
	return &report.Observation
}

// shutDown stops the node in good order, if it still runs.
func (r *trial) shutDown(t *testing.T) {
	_ = r.cmd.Process.Signal(syscall.SIGINT)
	_ = r.wait(t) // a panic is looked for in its stderr
}

// try gives the status of a request, or 0 if there was no answer.
func (r *trial) try(method, path, body string) (status int, reply []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+r.addr+path, strings.NewReader(body))
	if err != nil {
		return 0, nil
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil
	}
	defer func() { _ = response.Body.Close() }()
	reply, _ = io.ReadAll(response.Body) // a node that dies cuts it short
	return response.StatusCode, reply
}

// notes are the table's rows: texts by id.
type notes map[int]string

func (r *trial) query(t *testing.T) (status int, rows notes) {
	status, reply := r.try(http.MethodPost, databasePath+"/sql", "SELECT * FROM note")
	var tables []struct{ Rows [][2]any }
	rows = notes{}
	if status == http.StatusOK {
		must(t, json.Unmarshal(reply, &tables))
		for _, row := range tables[0].Rows {
			rows[int(row[0].(float64))] = row[1].(string)
		}
	}
	return status, rows
}

// awaitDisk returns once all writes are on disk, since a stop may lose the others.
func (r *trial) awaitDisk() { r.try(http.MethodPost, databasePath+"/sql?confirmed=true", allNotes) }

// A change is one step of the workload: bytes that its commit holds, and the rows after it.
type change struct {
	mark        string
	rows        notes
	transaction uint64
}

type history []change

// work inserts, updates and deletes rows, and publishes again halfway.
func (r *trial) work(t *testing.T, steps int) (h history) {
	random, rows := rand.New(rand.NewPCG(1, 1)), notes{}
	for i := range steps {
		mark, ids := fmt.Sprintf("<text %d>", i), slices.Sorted(maps.Keys(rows))
		switch kind := random.IntN(5); {
		case i == steps/2:
			mark = "<republished>" // the name of a custom section
			section := append([]byte{0, byte(len(mark) + 1), byte(len(mark))}, mark...)
			r.request(t, http.MethodPut, databasePath, string(r.module)+string(section), http.StatusOK)
		case kind == 0 && len(ids) > 0:
			id := ids[random.IntN(len(ids))]
			r.post(t, databasePath+"/sql", fmt.Sprintf("UPDATE note SET text = '%s' WHERE id = %d", mark, id),
				http.StatusOK)
			rows[id] = mark
		case kind == 1 && len(ids) > 0:
			id := ids[random.IntN(len(ids))]
			r.post(t, databasePath+"/call/erase_note", fmt.Sprintf("[%d]", id), http.StatusOK)
			mark = "\x0aerase_note"
			delete(rows, id)
		default:
			r.post(t, databasePath+"/call/write_note", fmt.Sprintf("[%d, %q]", i, mark), http.StatusOK)
			rows[i] = mark
		}
		h = append(h, change{mark: mark, rows: maps.Clone(rows)})
	}
	r.awaitDisk()
	return h
}

// A commit is found here without sidenote's readers.
type commit struct {
	segment        string
	position, size int
	transaction    uint64
	payload        []byte
}

func (r *trial) commits(t *testing.T) (commits []commit) {
	decoder, err := zstd.NewReader(nil)
	must(t, err)
	defer decoder.Close()
	for _, path := range r.files(t, "replicas/*/clog/*.stdb.log") {
		log := read(t, path)
		if !bytes.HasPrefix(log, []byte("(ds)^2")) {
			log, err = decoder.DecodeAll(log, nil)
			must(t, err)
		}
		for at := 10; at < len(log); {
			size := 26 + int(endian.LittleEndian.Uint32(log[at+18:]))
			commits = append(commits,
				commit{path, at, size, endian.LittleEndian.Uint64(log[at:]), log[at+22 : at+size-4]})
			at += size
		}
	}
	return commits
}

// number finds each change's transaction.
func (h history) number(t *testing.T, commits []commit) {
	commits = commits[1:] // the first holds the module, and so every reducer's name
	for i := range h {
		at := slices.IndexFunc(commits, func(c commit) bool { return bytes.Contains(c.payload, []byte(h[i].mark)) })
		if at < 0 {
			t.Fatalf("change %d is not in the commitlog", i)
		}
		h[i].transaction, commits = commits[at].transaction, commits[at+1:]
	}
}

func (h history) rowsAfter(transaction uint64) notes {
	for _, c := range slices.Backward(h) {
		if c.transaction <= transaction {
			return c.rows
		}
	}
	return notes{}
}

// keep copies the data directory, and gives the function that puts the copy back.
func (r *trial) keep(t *testing.T) (restore func()) {
	spare := filepath.Join(t.TempDir(), "data")
	must(t, exec.Command("cp", "-a", r.dataDir, spare).Run())
	return func() {
		must(t, os.RemoveAll(r.dataDir))
		must(t, exec.Command("cp", "-a", spare, r.dataDir).Run())
	}
}
