//go:build unix

package realnode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sidenote/internal/check"
)

// Enough names to split sled's pages, and to fill and reuse its segments.
func TestCheckReadsTheNames(t *testing.T) {
	r := newTrial(t, "")
	identity := r.check(t).Databases[0].Identity
	for round := range 12 {
		var names []string
		for again := range 5 {
			names = nil
			for i := range 60 * (round%4 + 1) {
				names = append(names, fmt.Sprintf("name-%d-%d-%s", again, i, strings.Repeat("x", 40)))
			}
			body, err := json.Marshal(names)
			must(t, err)
			r.request(t, http.MethodPut, "/v1/database/"+identity+"/names", string(body), http.StatusOK)
		}
		slices.Sort(names)
		var report *check.Observation
		if !r.await(func() bool { // the node syncs these a moment later
			report = r.check(t, "--no-probe")
			return len(slugs(report)) > 0 || slices.Equal(report.Databases[0].Names, names)
		}) || len(slugs(report)) > 0 {
			t.Fatalf("round %d: %d names of %d, and %+v", round, len(report.Databases[0].Names), len(names),
				report.Findings)
		}
		if round%3 == 2 {
			r.shutDown(t)
			r.start(t)
		}
	}
	t.Logf("the log has %d bytes", len(read(t, filepath.Join(r.dataDir, "control-db", "db"))))
}

// startsAndKnows tells whether the node gets as far as listening, and then whether it knows the trial's database.
func (r *trial) startsAndKnows(t *testing.T) (starts, knows bool) {
	r.addr = freeAddr(t)
	r.process = r.launch(t, r.dataDir, r.addr)
	defer r.kill()
	if !r.await(func() bool { return bytes.Contains(r.logs(t), []byte("listening on "+r.addr)) }) {
		return false, false
	}
	status, _ := r.query(t)
	return true, status == http.StatusOK
}

func TestCheckPredictsDamagedControlDB(t *testing.T) {
	r := newTrial(t, "")
	r.shutDown(t)
	path, random := filepath.Join(r.dataDir, "control-db", "db"), rand.New(rand.NewPCG(1, 2))
	for _, when := range []string{"first start", "restart"} {
		restore := r.keep(t)
		for range 8 {
			sound := read(t, path)
			log, at := slices.Clone(sound), 20+random.IntN(len(bytes.TrimRight(sound, "\x00"))-20)
			log[at] ^= 1 << random.IntN(8)
			must(t, os.WriteFile(path, log, 0o644))
			damaged, report := r.keep(t), r.check(t)
			starts, knows := r.startsAndKnows(t)
			t.Logf("after the %s, byte %d: starts %v, knows the database %v", when, at, starts, knows)
			if starts != (report.Node.NextStart == check.Starts) || starts &&
				knows != (report.Databases[0].NextStart == check.Starts) {
				t.Errorf("predicted %+v", report)
			}
			damaged()
			must(t, exec.Command("sh", "-c", strings.Join(report.Findings[0].Commands, "\n")).Run())
			if !bytes.Equal(read(t, path), sound) {
				t.Errorf("byte %d did not come back", at)
			}
			restore()
		}
		r.observe(t)
	}
}

func TestCheckPredictsBadSettings(t *testing.T) {
	r := newTrial(t, "")
	r.shutDown(t)
	r.observe(t) // after a restart, sled relies on its log
	restore := r.keep(t)
	const logs = "[logs]\ndirectives = [\"info\", \"spacetimedb_standalone=debug\"]\n"
	const heap = logs + "[v8-heap-policy]\n"
	for _, c := range [][2]string{
		{"metadata.toml", ""}, {"metadata.toml", "version = \"1.0\"\nedition = \"standalone\"\n"},
		{"config.toml", logs + "[oops"}, {"config.toml", logs + "level = \"loud\"\n"}, {"config.toml", logs + logs},
		{"config.toml", "\ufeff" + strings.ReplaceAll(logs, "\n", "\r\n") + "level = \"INFO\"\n[unknown]\nkey = 1\n"},
		{"config.toml", logs + "[commitlog]\nmax-segment-size = \"1GiB\"\n"},
		{"config.toml", logs + "[websocket]\nidle-timeout = 30\n"},
		{"config.toml", logs + "[certificate-authority]\njwt-pub-key-path = \"key\"\n"},
		{"config.toml", logs + "[websocket]\nidle-timeout = \"30 secondz\"\n"},
		{"config.toml", logs + "[websocket]\nidle-timeout = \"1.5min 2 secs\"\n"},
		{"config.toml", heap + "heap-gc-trigger-fraction = 67\n"}, {"config.toml", heap + "heap-retire-fraction = \"0.75\"\n"},
		{"config.toml", heap + "heap-check-time-interval = \"soon\"\n"},
		{"config.toml", heap + "heap-check-time-interval = 5\nheap-retire-fraction = 1\n"},
		{"config.toml", logs + "[commitlog]\nlog-format-version = 256\n"},
		{"config.toml", logs + "[module-http]\nenabled = \"no\"\n"},
		{"control-db/db", ""},
		{"control-db/conf", "nothing that sled knows"}, {"control-db/snap.00000000000FFFFF", "nothing that sled knows"},
	} {
		restore()
		must(t, os.WriteFile(filepath.Join(r.dataDir, c[0]), []byte(c[1]), 0o644))
		report := r.check(t)
		if starts, _ := r.startsAndKnows(t); starts != (report.Node.NextStart == check.Starts) {
			t.Errorf("%q: the node starts: %v, but %+v", c, starts, report)
		}
	}
}
