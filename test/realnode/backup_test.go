//go:build unix

package realnode

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"sidenote/internal/check"
)

// A writer adds notes without pause, and knows which are on disk.
type writer struct {
	mutex  sync.Mutex
	onDisk int
}

func (w *writer) confirmed() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.onDisk
}

// writeMeanwhile goes on through kills of the node, from the last note that the node still has.
func (s *site) writeMeanwhile() (_ *writer, stop func()) {
	w, done := &writer{onDisk: allRows}, make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for id := allRows + 1; ; id++ {
			select {
			case <-done:
				return
			case <-time.After(40 * time.Millisecond):
			}
			s.ask(http.MethodPost, databasePath+"/call/write_note", fmt.Sprintf("[%d, %q]", id, noteText(id)))
			_, reply := s.ask(http.MethodPost, databasePath+"/sql?confirmed=true", fmt.Sprint(allNotes, " WHERE id = ", id))
			if !strings.Contains(reply, noteText(id)) {
				id--
				continue
			}
			w.mutex.Lock()
			w.onDisk = id
			w.mutex.Unlock()
		}
	})
	return w, sync.OnceFunc(func() {
		close(done)
		running.Wait()
	})
}

// expectNotes compares the rows by content: they are the first ones that were written, and at least so many.
func (s *site) expectNotes(least int) {
	s.Helper()
	found := s.notes()
	for id := range max(least, len(found)) {
		if found[id+1] != noteText(id+1) {
			s.Fatalf("note %d is %.20q, among %d; want the first %d or more", id+1, found[id+1], len(found), least)
		}
	}
}

func TestBackupsInARow(t *testing.T) {
	const backups = 100
	b := newBench(t)
	s := b.site(t, manySegments)
	s.rows()
	w, stop := s.writeMeanwhile()
	defer stop()
	random, promised, cutShort := rand.New(rand.NewPCG(1, 2)), map[string]int{}, 0
	for i := range backups {
		before := w.confirmed()
		cmd := exec.Command(s.sidenote, "backup", s.path("backups"), "--data-dir", s.path("data"))
		cmd.Stdout = new(strings.Builder)
		p := startProcess(t, cmd, s.path("backup.stderr"))
		time.Sleep(time.Duration(random.IntN(250)) * time.Millisecond)
		switch i % 10 {
		case 3, 6, 8:
			p.kill()
		case 5:
			s.node.kill()
		}
		if err := p.wait(t); err != nil && cmd.ProcessState.Exited() {
			t.Fatalf("backup %d: %v\n%s%s", i, err, cmd.Stdout, read(t, s.path("backup.stderr")))
		} else if err != nil {
			cutShort++
		}
		made, _ := filepath.Glob(s.path("backups/2*")) // the pattern is sound
		for _, path := range made {
			if promised[path] == 0 {
				promised[path] = before
			}
		}
		s.rows()
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // a backup is named by its second
	}
	stop()
	s.stop()
	t.Logf("%d backups of %d were killed, %d are there; %d notes in %d segments", cutShort, backups, len(promised), w.confirmed(), len(s.segments()))
	for path, least := range promised {
		other := newSite(t, b, s.path("other"))
		other.owner, other.keyFlags = s.owner, []string{"--jwt-key-dir", path + "/config"}
		s.sh("rm -rf other; sidenote restore " + path + " other/data")
		other.expectNotes(least)
		other.node.kill()
	}
}

// restore pastes the lines that a restore prints, which must refuse while the node runs.
func (s *site) restore(arguments string) (printed string) {
	s.Helper()
	printed = s.sh("sidenote restore " + arguments + " > lines; cat lines")
	if s.Log(printed); s.isRunning() {
		if output, err := s.try("sh lines"); err == nil {
			s.Fatalf("the lines ran beside the node: %s", output)
		}
	}
	s.stop()
	s.sh("sh lines; sidenote check data --deep --fail-on error")
	return printed
}

func TestBackupBringsBack(t *testing.T) {
	b := newBench(t)
	eraseNote := func(s *site) { s.demand(http.MethodPost, databasePath+"/call/erase_note", "[7]", nil) }
	for name, try := range map[string]func(*site){
		"a call, by its time": func(s *site) {
			s.rows()
			until := time.Now().UTC().Format(time.RFC3339Nano)
			eraseNote(s)
			s.writeNotes(allRows+1, allRows+70)
			if printed := s.restore("data new --until " + until); !regexp.MustCompile(`(?s)kept [^\n]*write_note.*given up [^\n]*erase_note`).MatchString(printed) {
				s.Error("the list does not show the call")
			}
		},
		"a call, by its number": func(s *site) {
			eraseNote(s)
			s.writeNotes(allRows+1, allRows+70)
			var number int
			for until := 60; number == 0; until += 10 {
				listed := s.sh(fmt.Sprint("rm -rf look; sidenote restore data look --until ", until))
				if found := regexp.MustCompile(`(\d+) +\S+ \S+ UTC +erase_note`).FindStringSubmatch(listed); found != nil {
					_, _ = fmt.Sscan(found[1], &number)
				}
			}
			s.restore(fmt.Sprint("data new --until ", number-1))
		},
		"a publish that deleted the data": func(s *site) {
			s.rows()
			cmd := exec.Command(s.sidenote, "follow", "--data-dir", s.path("data"), "--state", s.path("state"), "-o", s.path("events"))
			follow := startProcess(s.T, cmd, s.path("follow.stderr"))
			defer follow.kill()
			follow.await(func() bool { return strings.Contains(string(read(s.T, s.path("state/state.node.json"))), "replicas") })
			s.publish("trial?clear=true")
			s.writeNotes(500, 540)
			if !follow.await(func() bool { return strings.Contains(string(read(s.T, s.path("events"))), "<new folder> --replica 1`") }) {
				s.Errorf("follow does not tell of it:\n%s", read(s.T, s.path("events")))
			}
			s.restore("data new --replica 1")
		},
		"one database, after it was cleared": func(s *site) {
			s.rows()
			s.sh("sidenote backup backups --data-dir data")
			s.publish("trial?clear=true")
			s.restore("backups new --database trial")
		},
		"a node whose files and keys are gone": func(s *site) {
			s.rows()
			s.sh("sidenote backup backups --data-dir data")
			s.stop()
			s.sh("rm -r data keys")
			s.restore("backups new")
		},
		"by cp alone": func(s *site) {
			s.sh("sidenote backup backups --data-dir data --keys keys; rm -r data keys; cp -a backups/*/data data; cp -a backups/*/config keys")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := b.site(t, manySegments)
			try(s)
			s.expectRows(allRows, allRows)
		})
	}
}

func TestBackupPrunesARunningNode(t *testing.T) {
	b := newBench(t)
	s := b.site(t, manySegments)
	s.rows()
	w, stop := s.writeMeanwhile()
	defer stop()
	for range 3 {
		for first := w.confirmed(); w.confirmed() < first+150; {
			time.Sleep(100 * time.Millisecond)
		}
		oldest := s.segments()[0]
		if s.Log(s.sh("sidenote backup backups --data-dir data --keep 1 --prune | tee /dev/stderr | sh")); s.segments()[0] == oldest {
			t.Fatal("nothing was pruned")
		}
	}
	for first := w.confirmed(); w.confirmed() < first+80; {
		time.Sleep(100 * time.Millisecond)
	}
	s.node.kill()
	stop()
	s.expectNotes(w.confirmed())
	rows := s.notes()
	s.writeNotes(len(rows)+1, len(rows)+1)
	s.stop()
	rows[len(rows)+1] = noteText(len(rows) + 1)
	if s.sh("sidenote check data --deep --fail-on error"); !maps.Equal(s.notes(), rows) {
		t.Fatal("a restart has changed the rows")
	}

	// The one backup that is left still reaches back to before all pruning.
	s.sh("sidenote backup backups --data-dir data --keep 1; [ $(ls backups | wc -l) = 1 ]")
	s.restore("backups new --until 30")
	if s.expectNotes(10); s.rows() > 30 {
		t.Fatalf("%d rows are left", s.rows())
	}
}

// Checksums cannot tell whether a log replays once a recovery has emptied one of its commits.
func TestBackupAfterBlanking(t *testing.T) {
	b := newBench(t)
	blank := func(s *site) {
		s.stop()
		s.sh("sidenote backup backups --data-dir data")
		s.damageNote(earlyNote, zeroPayload)
		time.Sleep(time.Second)                                 // as an operator takes to read and paste
		output, _ := s.try("sidenote check data --format json") // it exits with 3
		var report struct {
			Findings []struct{ Recoveries []check.Recovery }
		}
		must(s.T, json.Unmarshal([]byte(output), &report))
		recoveries := report.Findings[0].Recoveries
		s.sh(strings.Join(recoveries[len(recoveries)-1].Commands, "\n"))
	}
	t.Run("a replay that fails", func(t *testing.T) {
		s := b.site(t, oneSegment)
		s.rows()
		s.demand(http.MethodPost, databasePath+"/call/erase_note", fmt.Sprint("[", earlyNote, "]"), nil)
		blank(s)
		if s.query() == "" {
			t.Fatal("the database opens")
		}
		if output, err := s.try("sidenote backup backups --data-dir data"); err == nil || !strings.Contains(output, "NOT sound") {
			t.Errorf("got %v:\n%s", err, output)
		}
		s.restore("backups new")
		s.mustStart()
		s.writeNotes(earlyNote, earlyNote)
		s.expectRows(allRows, allRows)
	})
	t.Run("a replay that works", func(t *testing.T) {
		s := b.site(t, oneSegment)
		blank(s)
		s.mustStart()
		s.writeNotes(earlyNote, earlyNote)
		s.rows()
		s.sh("sidenote backup backups --data-dir data")
		if printed := s.restore("backups new"); strings.Contains(printed, "passed over") {
			t.Error("the newest backup is not taken")
		}
		s.sh("sidenote check data --fail-on warning")
		s.expectRows(allRows, allRows)
	})
}
