//go:build unix

package realnode

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"sidenote/patterns"
)

// A fix is one step of a record's advice, with a fault to try it on.
type fix struct {
	name      string
	slug      string // the record that sidenote has to give for the error
	laterSlug string // the same on a later release, if that words it otherwise
	step      int    // 0 is the first
	release   string // the new one, if empty
	layout    layout
	needs     need

	provoke func(*site)
	// symptom gives the error that the operator sees, or nothing. By default the notes are queried,
	// or the site's command is run.
	symptom func(*site) string
	// says holds the words of the step that follow carries out.
	says   []string
	follow func(*site)
	// then checks what the step was for, once the symptom is gone.
	then  func(*site)
	lost  int // how many of the rows are gone afterwards
	slack int // how many more may be, where that depends on when a snapshot was taken
}

// given prepares the site before the fault is provoked.
func (f fix) given(prepare func(*site)) fix {
	f.provoke = inTurn(prepare, f.provoke)
	return f
}

// besides adds to what provokes the fault.
func (f fix) besides(more func(*site)) fix {
	f.provoke = inTurn(f.provoke, more)
	return f
}

func inTurn(first, second func(*site)) func(*site) {
	return func(s *site) {
		first(s)
		second(s)
	}
}

// A need is what a fix takes besides the node.
type need int

const (
	spacetimeCommand need = iota + 1
	rustProject           // and the spacetime command
	superuser
)

func (n need) command() bool { return n == spacetimeCommand || n == rustProject }

func allFixes() []fix {
	return slices.Concat(commitlogFixes, snapshotFixes, controlFixes, findingFixes, historyFixes, startFixes, commandFixes,
		schemaFixes, compileFixes, usageFixes, clientFixes, activityFixes)
}

func (f *fix) onRelease() string { return cmp.Or(f.release, newRelease) }

// TestFixes provokes each fault, follows the advice that sidenote gives for it, and counts the rows that are left.
func TestFixes(t *testing.T) {
	b := newBench(t)
	for _, f := range allFixes() {
		if f.onRelease() != b.release {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			switch {
			case f.needs.command() && b.spacetime == "":
				t.Skip("set SIDENOTE_NODE_CLI to the path of the spacetime command")
			case f.needs == superuser && os.Geteuid() != 0:
				t.Skip("only root can run the node as another user")
			}
			s := b.site(t, f.layout)
			f.try(s)
			if f.step == 0 && !t.Failed() && !b.later {
				recordTried(t, triedStep{f.slug, b.release, s.step})
			}
		})
	}
}

func (f *fix) try(s *site) {
	symptom := (*site).query
	if f.needs.command() {
		s.installCommand()
		symptom = (*site).runCommand
	}
	if f.needs == rustProject {
		s.installProject()
	}
	if f.symptom != nil {
		symptom = f.symptom
	}
	f.provoke(s)
	failure := symptom(s)
	if failure == "" {
		s.Fatal("the fault does not show")
	}
	record := s.explain(failure)
	if record.Slug != f.slug && (!s.later || record.Slug != f.laterSlug) {
		s.Fatalf("sidenote gives %s, not %s, for:\n%s", record.Slug, f.slug, failure)
	}
	s.step = record.Solutions[f.step]
	for _, words := range f.says {
		s.expectInStep(words)
	}
	f.follow(s)
	if failure := symptom(s); failure != "" {
		s.Fatalf("the step was: %s\nafter it: %s", s.step, failure)
	}
	if f.then != nil {
		f.then(s)
	}
	s.expectRows(allRows-f.lost-f.slack, allRows-f.lost)
}

// expectRows also checks that the database goes on: it takes a write, and has it after a restart.
func (s *site) expectRows(least, most int) {
	s.Helper()
	left := s.rows()
	s.Logf("%d rows are left", left)
	if left < least || left > most {
		s.Fatalf("want from %d to %d rows", least, most)
	}
	for id, text := range s.notes() {
		if id < 1 || id > left || text != noteText(id) {
			s.Fatalf("the notes are not the first %d that were written: there is %d, %.20q", left, id, text)
		}
	}
	const newNote = 1000
	s.writeNotes(newNote, newNote)
	s.stop()
	if got := s.rows(); got != left+1 {
		s.Fatalf("%d rows are left after another write and a restart, want %d", got, left+1)
	}
}

func (s *site) explain(failure string) (record patterns.Record) {
	s.Helper()
	s.write("failure", failure)
	output, err := s.try("sidenote explain --format json - < failure")
	if err != nil {
		s.Fatalf("sidenote does not know this error:\n%s\n%s", failure, output)
	}
	must(s.T, json.NewDecoder(strings.NewReader(output)).Decode(&record))
	return record
}

func (s *site) expectInStep(words string) {
	s.Helper()
	if !strings.Contains(s.step, words) {
		s.Fatalf("the trial follows the words %q, but the step is now: %s", words, s.step)
	}
}

// typed runs a command that the step quotes, with values for its placeholders in pairs of old and new.
func (s *site) typed(command string, values ...string) string {
	s.Helper()
	s.expectInStep("`" + command + "`")
	return s.sh(strings.NewReplacer(values...).Replace(command))
}

// logged gives the symptom of a fault that shows only in the log, of a database that opens.
func logged(text string) func(*site) string {
	return func(s *site) string { return cmp.Or(s.query(), s.logLine(text)) }
}
