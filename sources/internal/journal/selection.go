package journal

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sidenote/annotator"
)

// The MESSAGE_IDs of a core dump, and of journald's notice that it dropped messages.
const (
	coredumpID   = "fc2e22bc6ee647b6b90729ab34a250b1"
	suppressedID = "a596d6fe7bfa4994828e72309e95d61e"
)

// A Query says which records of which journal are the node's: the records of any of the units and identifiers, or all
// records if none is named.
type Query struct {
	Dir                string // "" for this machine's journal
	Units, Identifiers []string
}

type match struct{ field, value string }

// A term is satisfied by a record that has all of its fields.
type term []match

func unitTerms(unit string) []term {
	return []term{
		{{"_SYSTEMD_UNIT", unit}},
		{{"UNIT", unit}, {"_UID", "0"}},
		{{"OBJECT_SYSTEMD_UNIT", unit}, {"_UID", "0"}},
		{{"COREDUMP_UNIT", unit}, {"MESSAGE_ID", coredumpID}},
	}
}

func identifierTerm(identifier string) term { return term{{"SYSLOG_IDENTIFIER", identifier}} }

// A selection picks the node's records. It must see them in order.
type selection struct {
	Query
	terms []term
	self  string // this program's process name
	// identifierUnits are the units in which an identifier has been seen.
	identifierUnits map[string]bool
	// victim is the process that the kernel last said it would kill, and cgroup is where it ran.
	victim, cgroup string
}

func newSelection(q Query) *selection {
	s := &selection{Query: q, self: processName(filepath.Base(os.Args[0])), identifierUnits: map[string]bool{}}
	for _, unit := range q.Units {
		s.terms = append(s.terms, unitTerms(unit)...)
	}
	for _, identifier := range q.Identifiers {
		s.terms = append(s.terms, identifierTerm(identifier))
	}
	return s
}

// processName cuts a name as the kernel does.
func processName(name string) string { return name[:min(len(name), 15)] }

// read gives the current record's cursor, and the record if it is wanted.
func (s *selection) read(h *handle) (Cursor, *annotator.JournalRecord, error) {
	var r *annotator.JournalRecord
	// Our own stdout and stderr may reach the journal under any identifier.
	if s.wants(h) && h.field("_COMM") != s.self {
		r = new(annotator.NewJournalRecord(h.field))
	}
	// The cursor comes last: it cannot be read if a vacuum has wiped the fields meanwhile.
	cursor, err := h.cursor()
	if r != nil {
		r.Cursor, r.Time = cursor.String(), cursor.Time()
	}
	return cursor, r, cmp.Or(err, h.err)
}

func (s *selection) wants(h *handle) bool {
	satisfied := func(t term) bool {
		return !slices.ContainsFunc(t, func(m match) bool { return h.field(m.field) != m.value })
	}
	if len(s.terms) == 0 || slices.ContainsFunc(s.terms, satisfied) {
		if len(s.Identifiers) > 0 && slices.Contains(s.Identifiers, h.field("SYSLOG_IDENTIFIER")) &&
			h.field("_SYSTEMD_UNIT") != "" {
			s.identifierUnits[h.field("_SYSTEMD_UNIT")] = true
		}
		return true
	}
	switch h.field("_TRANSPORT") {
	case "kernel":
		return s.isOOMKill(h.field("MESSAGE"))
	case "driver":
		return h.field("MESSAGE_ID") == suppressedID &&
			(s.identifierUnits[h.field("OBJECT_SYSTEMD_UNIT")] || s.isIdentifier(h.field("OBJECT_COMM")))
	default:
		return false
	}
}

func (s *selection) isIdentifier(process string) bool {
	return slices.ContainsFunc(s.Identifiers,
		func(identifier string) bool { return processName(identifier) == process })
}

var (
	oomChoice = regexp.MustCompile(`^oom-kill:.*,task_memcg=(.*),task=.*,pid=(\d+)`)
	oomKill   = regexp.MustCompile(`Killed process (\d+) \((.*?)\)`)
)

// isOOMKill reports whether the kernel says that it killed the node. The line before gives the victim's cgroup. Without
// that line, only the process's name is known.
func (s *selection) isOOMKill(message string) bool {
	if choice := oomChoice.FindStringSubmatch(message); choice != nil {
		s.cgroup, s.victim = choice[1], choice[2]
	}
	kill := oomKill.FindStringSubmatch(message)
	if kill == nil {
		return false
	}
	pid, process := kill[1], kill[2]
	isNode := strings.HasPrefix(process, "spacetime")
	if pid != s.victim || s.cgroup == "/" || len(s.Units) == 0 {
		return isNode || s.isIdentifier(process)
	}
	return s.isIdentifier(process) ||
		slices.ContainsFunc(s.Units, func(unit string) bool { return strings.Contains(s.cgroup+"/", "/"+unit+"/") })
}
