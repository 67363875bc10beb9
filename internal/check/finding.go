package check

import (
	"cmp"
	"fmt"
	"time"

	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Finding is something that the node's files or process show, as opposed to a line in a log.
// Slug, Fault, Title, Severity, Cause and Steps come from the catalog's record.
type Finding struct {
	Slug     string            `json:"slug"`
	Fault    string            `json:"fault"`
	Title    string            `json:"title"`
	Severity patterns.Severity `json:"severity"`

	// Database is an identity. It, DatabaseName and Replica are empty in a finding about the whole node.
	Database     string `json:"database,omitempty"`
	DatabaseName string `json:"database_name,omitempty"`
	Replica      string `json:"replica,omitempty"`
	// Path is the file or folder at fault. With Slug and Database, it tells one finding from another.
	Path string `json:"path,omitempty"`

	// Reducer, Table and Column say what a finding about a database's activity is about, where that is known.
	Reducer string `json:"reducer,omitempty"`
	Table   string `json:"table,omitempty"`
	Column  string `json:"column,omitempty"`
	// Detail says what was seen, with its numbers.
	Detail string `json:"detail"`
	// TransactionsLost counts those that are gone, or that the next start drops, as far as the files show them.
	TransactionsLost uint64    `json:"transactions_lost,omitempty"`
	LostFrom         time.Time `json:"lost_from,omitzero"`
	LostUntil        time.Time `json:"lost_until,omitzero"`

	Cause string   `json:"cause"`
	Steps []string `json:"steps"`
	// Commands are those of the first of Recoveries, which is the best.
	Commands   []string   `json:"commands,omitempty"`
	Recoveries []Recovery `json:"recoveries,omitempty"`

	// Record gave the advice.
	Record *patterns.Record `json:"-"`

	// OfActivity is set if it rests on what the database does, and says nothing of its files.
	OfActivity bool `json:"-"`
	// needsStop is set if the files would not give back all rows, and their repair needs a stopped node.
	needsStop bool
	// doubtful is set if it rests on what transactions hold, which a release that sidenote does not know may change.
	doubtful bool
}

// Label gives its database's name, or the start of the identity, or "" for the whole node.
func (f *Finding) Label() string { return cmp.Or(f.DatabaseName, text.ShortName(f.Database)) }

// find adds a finding about a database, or with the zero value about the whole node.
func (o *Observation) find(database controldb.Database, slug, path, format string, args ...any) *Finding {
	o.Findings = append(o.Findings, Finding{
		Slug: slug, Database: database.Identity, DatabaseName: database.Name(), Replica: database.Replica,
		Path: path, Detail: fmt.Sprintf(format, args...),
	})
	return &o.Findings[len(o.Findings)-1]
}

// A Recovery is one way to repair the files of a stopped node.
type Recovery struct {
	// Method is a stable name, such as "mend" or "cut".
	Method string `json:"method"`
	// Summary says what it does, keeps and loses.
	Summary string `json:"summary"`
	// LastTransaction is the last one that the start after it keeps.
	LastTransaction *uint64 `json:"last_transaction,omitempty"`
	// Commands are lines of POSIX shell, to be pasted together.
	Commands []string `json:"commands"`
}

// offer adds a recovery, unless its script has no commands, as after an error or on Windows.
func (f *Finding) offer(s *Script, method, summary string, last *uint64) error {
	commands, err := s.Lines("Stop the node, and run sidenote check again.")
	if commands != nil {
		f.Recoveries = append(f.Recoveries, Recovery{method, summary, last, commands})
		f.Commands = f.Recoveries[0].Commands
	}
	return err
}
