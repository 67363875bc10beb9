package report

import (
	"strings"

	"sidenote/annotator"
)

// A damage says how old the damage to a commitlog is that an entry tells of.
type damage uint8

const (
	oldDamage     damage = iota + 1 // an earlier start met it too
	undatedDamage                   // replay met it, and no start in these logs found it
	newDamage                       // found at the end of the commitlog, at this start
)

func (d damage) String() string { return [...]string{"", "old", "undated", "new"}[d] }

// A node says the first once, when it finds damage at the end of a commitlog. It
// says the second at that start and at each later one, with no database's name.
const (
	foundWords  = "invalid commit in segment "
	passedWords = "error reading next commit: "
)

// maxScars bounds the kinds of damage that are remembered.
const maxScars = 1000

// damages remembers the damage that starts have met, by host and by what was wrong.
type damages map[[2]string]*scar

type scar struct {
	known    int // places with such damage
	database string
	start    *Moment  // of the run that the following are about
	passed   int      // places that replay has passed
	found    []*entry // that replay has yet to pass
}

// date tells new damage from old, among entries in order of time.
func (d *damages) date(entries []*entry, t *timeline) {
	for _, e := range entries {
		if e.severity == 0 || e.milestone != "" || e.function != "" || e.replica != "" {
			continue
		}
		if _, rest, ok := strings.Cut(e.firstLine, foundWords); ok {
			_, fault, _ := strings.Cut(rest, ": ")
			start, before := t.runAt(e)
			d.scarOf(e, fault, start).find(e)
			if before != nil && before.Kind == annotator.Crash {
				e.blame(before)
			}
		} else if fault, ok := strings.CutPrefix(e.firstLine, passedWords); ok {
			start, _ := t.runAt(e)
			d.scarOf(e, fault, start).pass(e)
		}
	}
}

func (d *damages) scarOf(e *entry, fault string, start *Moment) *scar {
	key := [2]string{e.host, clip(fault, maxName)}
	if *d == nil || len(*d) > maxScars {
		*d = damages{}
	}
	s := (*d)[key]
	if s == nil {
		s = &scar{}
		(*d)[key] = s
	}
	if s.start != start {
		s.start, s.passed, s.found = start, 0, nil
	}
	return s
}

func (s *scar) find(e *entry) {
	if s.known++; s.known == 1 {
		s.database = e.database
	} else if s.database != e.database {
		s.database = ""
	}
	if e.damage = newDamage; len(s.found) < neighbours {
		s.found = append(s.found, e)
	}
}

func (s *scar) pass(e *entry) {
	switch s.passed++; {
	case len(s.found) > 0:
		e.echo(s.found[0])
		s.found = s.found[1:]
	case s.passed <= s.known || s.start == nil && s.known > 0: // without starts, runs cannot be told apart
		if e.damage = oldDamage; e.database == "" {
			e.database = s.database
		}
	default:
		e.damage, s.known, s.database = undatedDamage, s.known+1, ""
	}
}
