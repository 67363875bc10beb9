//go:build unix

package realnode

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os/exec"
	"testing"

	"sidenote/internal/check"
)

// names begins each fault's shell lines. S is the newest snapshot, I its invalid name, and L the last segment.
const names = `R=replicas/1; S=$(ls -d $R/snapshots/*_dir | tail -1); I=${S%.*}.invalid_snapshot
M=$(ls $S/*_bsatn | tail -1); L=$(ls $R/clog/*.log | tail -1)
spoil() { printf XXXX | dd of="$1" conv=notrunc; }
dangle() { rm -rf "$1"; ln -s "$AWAY/unmounted/volume" "$1"; }
link() { mv "$1" "$AWAY/"; ln -s "$AWAY/$(basename "$1")" "$1"; }
`

func (r *trial) alter(t *testing.T, lines string) {
	shell := exec.Command("sh", "-ec", names+lines)
	shell.Dir, shell.Env = r.dataDir, append(shell.Environ(), "AWAY="+t.TempDir())
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestCheckPredictsLeftoversAndOddEntries(t *testing.T) {
	r := newTrial(t, smallSegments)
	h := r.work(t, 60)
	r.shutDown(t)
	h.number(t, r.commits(t))
	r.alter(t, "rm -f $R/snapshots/*.lock")
	restore := r.keep(t)
	for name, fault := range map[string]string{
		"name taken":                    `cp -a $S $I; spoil $M`,
		"name taken by a file":          `touch $I; spoil $M`,
		"name taken by an empty folder": `mkdir $I; spoil $M`,
		"name taken, no rename":         `cp -a $S $I; : > $M`,
		"name taken, snapshot ahead": `N=$R/snapshots/00000000000000009999
			mkdir -p $N.snapshot_dir $N.invalid_snapshot/a
			seq 99 > $N.snapshot_dir/00000000000000009999.snapshot_bsatn`,
		"snapshots unmounted":   `dangle $R/snapshots`,
		"commitlog unmounted":   `dangle $R/clog`,
		"replicas unmounted":    `dangle replicas`,
		"module logs unmounted": `dangle $R/module_logs`,
		"lock a folder":         `rm $R/db.lock; mkdir $R/db.lock`,
		"all segments linked":   `for f in $R/clog/*; do link $f; done`,
		"last segment linked":   `link $L`,
		"link to a later one":   `ln -s $L $R/clog/00000000000000009999.stdb.log`,
		"short name at the end": `touch $R/clog/9999.stdb.log`,
		"short name, replayed":  `touch $R/clog/7.stdb.log; rm -r $R/snapshots`,
		"short name, passed":    `touch $R/clog/0.stdb.log`,
		"temporary files":       `touch $R/clog/.tmpabcdef ${L%.log}.lock $R/snapshots/00000000000000009999.lock`,
		"new segment's lock": `seq 99 >> $L; for n in $(seq 150 250); do
			mkdir $R/clog/$(printf %020d $n).stdb.lock; done`,
	} {
		t.Run(name, func(t *testing.T) {
			restore()
			r.alter(t, fault)
			r.holdAgainstNode(t, h)
		})
	}
}

func TestCheckPredictsOddEntriesOfTheNode(t *testing.T) {
	r := newTrial(t, "")
	r.shutDown(t)
	restore := r.keep(t)
	for _, fault := range []string{
		"dangle logs", "dangle program-bytes", "dangle control-db", "dangle control-db/blobs", "dangle control-db/db",
		"dangle logs/spacetime-standalone.log", "rm -f spacetime.pid; mkdir spacetime.pid",
	} {
		restore()
		r.alter(t, fault)
		if got := r.check(t).Node.NextStart; got != check.Exits {
			t.Errorf("%s: predicted %s", fault, got)
		}
		r.failToStart(t, r.dataDir, freeAddr(t))
	}
}

// The control database is made anew, and the old identity is published with another login.
func TestCheckPredictsAnotherOwner(t *testing.T) {
	r := newTrial(t, "")
	r.work(t, 4)
	identity := r.check(t).Databases[0].Identity
	r.shutDown(t)
	r.alter(t, "mv replicas old; rm -r control-db")
	r.start(t)
	var caller struct{ Token string }
	must(t, json.Unmarshal(r.post(t, "/v1/identity", "", http.StatusOK), &caller))
	r.token = caller.Token
	r.request(t, http.MethodPut, "/v1/database/"+identity, string(r.module), http.StatusOK)
	r.shutDown(t)
	for _, lines := range []string{"rm -r $R; mv old/1 $R", "rm -r $R/snapshots"} {
		r.alter(t, lines)
		report := r.check(t)
		r.start(t)
		_, reply := r.try(http.MethodPost, "/v1/database/"+identity+"/sql", "SELECT * FROM note")
		r.shutDown(t)
		if found := slugs(report); len(found) == 0 || found[0] != "check-owner-differs" ||
			!bytes.Contains(reply, []byte("mismatched owner identity")) {
			t.Errorf("%s: found %s, and the node said %s", lines, found, reply)
		}
	}
}
