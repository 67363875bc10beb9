//go:build unix

package realnode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sidenote/internal/check"
)

func setting(t *testing.T, name, otherwise string) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	must(t, err)
	return n
}

func TestCheckPredictsRandomFaults(t *testing.T) {
	for name, config := range map[string]string{"one segment": "", "small segments": smallSegments} {
		t.Run(name, func(t *testing.T) {
			r := newTrial(t, config)
			h := r.work(t, 120)
			r.shutDown(t)
			commits := r.commits(t)
			h.number(t, commits)
			restore := r.keep(t)
			for i := range setting(t, "SIDENOTE_NODE_FAULTS", "30") / 2 {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					restore()
					random := rand.New(rand.NewPCG(uint64(setting(t, "SIDENOTE_NODE_SEED", "1")),
						uint64(i+len(config)<<20)))
					t.Log("fault:", r.damage(t, random, commits))
					r.holdAgainstNode(t, h)
				})
			}
		})
	}
}

func TestCheckPredictsRareFaults(t *testing.T) {
	r := newTrial(t, smallSegments)
	h := r.work(t, 40)
	r.shutDown(t)
	commits := r.commits(t)
	h.number(t, commits)
	restore, last := r.keep(t), commits[len(commits)-1]
	log := filepath.Dir(last.segment)
	next := filepath.Join(log, fmt.Sprintf("%020d.stdb.log", last.transaction+1))
	const header = "(ds)^2\x01\x00\x00\x00"
	for name, fault := range map[string]func() error{
		"no header":     func() error { return os.WriteFile(next, nil, 0o644) },
		"only a header": func() error { return os.WriteFile(next, []byte(header), 0o644) },
		"a lone stub":   func() error { return os.WriteFile(next, []byte(header+"stub"), 0o644) },
		"no commitlog":  func() error { return os.RemoveAll(log) },
		"only the first": func() (err error) {
			for _, path := range r.files(t, "replicas/*/clog/*")[2:] {
				err = errors.Join(err, os.Remove(path))
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			restore()
			must(t, fault())
			r.holdAgainstNode(t, h)
		})
	}
}

// damage does one or two things to the log, and often takes the newest snapshots away, so that more is replayed.
func (r *trial) damage(t *testing.T, random *rand.Rand, commits []commit) (done []string) {
	for range 1 + random.IntN(4)/3 {
		// Near the end, where the outcomes differ most, as often as anywhere else.
		c := commits[len(commits)-1-random.IntN([]int{len(commits), 30}[random.IntN(2)])]
		log := read(t, c.segment)
		if len(log) == 0 {
			continue
		}
		at := c.position + random.IntN(c.size)
		if !bytes.HasPrefix(log, []byte("(ds)^2")) || c.position+c.size > len(log) {
			at, c.position, c.size = random.IntN(len(log)), 0, 0
		}
		kind := []string{"flip", "flip", "length", "zero", "cut", "cut header", "header", "repeat",
			"remove"}[random.IntN(9)]
		switch kind {
		case "length":
			at = min(c.position+18+random.IntN(4), len(log)-1)
			fallthrough
		case "flip":
			log[at] ^= 1 << random.IntN(8)
		case "zero":
			clear(log[at:min(at+512, len(log))])
		case "cut":
			log = log[:at]
		case "cut header":
			log = log[:min(c.position+random.IntN(22), len(log))]
		case "header":
			log[random.IntN(min(8, len(log)))] ^= 1 << random.IntN(8)
		case "repeat":
			log = slices.Insert(log, c.position, slices.Clone(log[c.position:c.position+c.size])...)
		}
		if kind == "remove" {
			must(t, os.Remove(c.segment))
		} else {
			must(t, os.WriteFile(c.segment, log, 0o644))
		}
		done = append(done,
			fmt.Sprintf("%s at %d of %s (transaction %d)", kind, at, filepath.Base(c.segment), c.transaction))
	}
	snapshots := r.files(t, "replicas/*/snapshots/*.snapshot_dir")
	for _, folder := range snapshots[len(snapshots)-random.IntN(2)*random.IntN(len(snapshots)+1):] {
		if objects, _ := filepath.Glob(folder + "/objects/*/*"); random.IntN(3) == 0 {
			object := objects[random.IntN(len(objects))]
			content := read(t, object)
			content[random.IntN(len(content))] ^= 4
			must(t, os.Remove(object)) // it may be shared
			must(t, os.WriteFile(object, content, 0o644))
			done = append(done, "flip in "+filepath.Base(folder))
		} else {
			must(t, os.RemoveAll(folder))
			done = append(done, "remove "+filepath.Base(folder))
		}
	}
	return done
}

// holdAgainstNode tries the prediction, and then each recovery, on the node.
func (r *trial) holdAgainstNode(t *testing.T, h history) {
	damaged, report := r.keep(t), r.check(t)
	predicted, got := report.Databases[0], r.observe(t)
	t.Logf("outcome: %s %s", got.outcome, slugs(report))
	if got.outcome != predicted.NextStart {
		t.Fatalf("predicted %s, but the node gave %+v\n%+v", predicted.NextStart, got, report.Findings)
	}
	if last := predicted.LastTransaction; last != nil {
		short := slices.Contains(slugs(report), "check-replay-stops-short")
		if !maps.Equal(got.rows, h.rowsAfter(*last)) || got.logEnd != *last && !short {
			t.Errorf("predicted transaction %d, but the node has %d, and %d rows", *last, got.logEnd, len(got.rows))
		}
	}
	r.recoverAfterStart(t, h, report)
	for _, f := range report.Findings {
		for _, recovery := range f.Recoveries {
			damaged()
			r.recover(t, h, recovery)
		}
	}
}

// recoverAfterStart wants transactions that the start has stranded to be found, and brought back, even now.
func (r *trial) recoverAfterStart(t *testing.T, h history, before *check.Observation) {
	traces := map[string]string{
		"check-commits-stranded": check.SegmentsOverlap, "check-snapshot-ahead-of-log": "check-snapshot-discarded",
		"check-starts-empty": check.WasEmptied,
	}
	if len(before.Findings) == 0 || traces[before.Findings[0].Slug] == "" {
		return
	}
	after := r.check(t)
	at := slices.Index(slugs(after), traces[before.Findings[0].Slug])
	if at < 0 {
		t.Fatalf("the loss does not show after the start: %+v", after.Findings)
	}
	for _, recovery := range after.Findings[at].Recoveries {
		recovery.Method += " after a start"
		r.recover(t, h, recovery)
	}
}

func (r *trial) recover(t *testing.T, h history, recovery check.Recovery) {
	if out, err := exec.Command("sh", "-c", strings.Join(recovery.Commands, "\n")).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", recovery.Method, err, out)
	}
	got := r.observe(t)
	t.Logf("recovery: %s: %s", recovery.Method, got.outcome)
	switch last := *recovery.LastTransaction; {
	case recovery.Method == "blank" && got.outcome == check.Refuses: // as it warns
	case got.outcome != check.Starts || got.logEnd != last:
		t.Errorf("%s promised transaction %d, but the node gave %+v", recovery.Method, last, got)
	case recovery.Method != "blank" && !maps.Equal(got.rows, h.rowsAfter(last)):
		t.Errorf("%s promised the rows of transaction %d:\n%v\nbut the node has\n%v", recovery.Method, last,
			h.rowsAfter(last), got.rows)
	}
}

type observation struct {
	outcome check.Outcome
	logEnd  uint64
	rows    notes
	stderr  string
}

var logEnd = regexp.MustCompile(`durable_tx_offset is Some\((\d+)\)`)

// observe starts the node, reads the table, writes once and stops the node.
func (r *trial) observe(t *testing.T) (o observation) {
	must(t, os.RemoveAll(filepath.Join(r.dataDir, "logs")))
	must(t, os.RemoveAll(r.stderr))
	r.start(t)
	status, rows := r.query(t)
	o.rows = rows
	if status == http.StatusOK {
		r.try(http.MethodPost, databasePath+"/call/write_note", `[1000000, "after the start"]`)
		r.awaitDisk()
	}
	r.shutDown(t)
	o.stderr = string(read(t, r.stderr))
	switch end := logEnd.FindSubmatch(r.logs(t)); {
	case strings.Count(o.stderr, "panicked") > strings.Count(o.stderr, "was cancelled"): // a stop can cause those
		o.outcome = check.KillsNode
	case status != http.StatusOK:
		o.outcome = check.Refuses
	case end == nil || bytes.Contains(r.logs(t)[bytes.LastIndex(r.logs(t), []byte("listening on")):],
		[]byte("from external storage")):
		o.outcome = check.Empty
	default:
		o.outcome = check.Starts
		o.logEnd, _ = strconv.ParseUint(string(end[1]), 10, 64) // they are digits
	}
	return o
}

func slugs(report *check.Observation) (slugs []string) {
	for _, f := range report.Findings {
		if f.Slug != "check-disk-filling" {
			slugs = append(slugs, f.Slug)
		}
	}
	return slugs
}
