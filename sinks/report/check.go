package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/sinks"
)

// maxRows is the length of a table. Rows with trouble are never left out.
const maxRows = 20

// WriteCheck writes an observation for people.
func WriteCheck(out io.Writer, terminal sinks.Terminal, o *check.Observation) error {
	s := &screen{Terminal: terminal}
	s.prose("", plain, "", bold, oneLine(o.Summary))
	s.line()
	s.node(&o.Node)
	s.databases(o.Databases)
	var prunable int64
	for _, d := range o.Databases {
		prunable += d.PrunableBytes
	}
	if prunable > 0 {
		s.line("About ", text.Bytes(prunable), " is history that no start needs. `sidenote backup DEST --prune` frees it.")
	}
	s.unreferenced(o.Unreferenced)
	return s.finish(out, o.Findings, o.Skipped)
}

// finish adds the findings and what was not checked, and writes it all.
func (s *screen) finish(out io.Writer, findings []check.Finding, skipped []check.Skip) error {
	advised := map[string]bool{}
	for _, f := range findings {
		kind := fmt.Sprint(f.Slug, len(f.Steps)) // an open database has one more step
		s.finding(&f, !advised[kind])
		advised[kind] = true
	}
	if len(skipped) > 0 {
		s.line("\n", s.Paint(bold, "Not checked"))
	}
	for _, skip := range skipped[:min(len(skipped), maxRows)] {
		s.prose("  ", plain, "- ", plain, oneLine(skip.Text))
	}
	if len(skipped) > maxRows {
		s.line("  and ", text.Number(len(skipped)-maxRows), " more, which --format json lists")
	}
	_, err := io.WriteString(out, s.String())
	return err
}

// oneLine keeps a name or a path from breaking the layout.
func oneLine(value string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(text.Printable(value))
}

func (s *screen) node(n *check.Node) {
	state := string(n.State)
	if n.State == node.Unknown {
		state = "not seen (" + n.Evidence + ")"
	} else if n.PID != 0 {
		state += fmt.Sprintf(" (process %d)", n.PID)
	}
	s.line("Node  ", oneLine(n.DataDir))
	version := cmp.Or(oneLine(n.Version), "unknown version")
	s.prose("      ", plain, "", plain, fmt.Sprintf("%s, %s; next start: %s", version, oneLine(state), n.NextStart))
	if b := n.Backups; b != nil && b.Newest == "" {
		s.line("      no sound backup in ", oneLine(b.Dir))
	} else if b != nil {
		s.line("      the newest sound backup is ", text.Duration(time.Duration(*b.AgeSeconds)*time.Second), " old: ", oneLine(b.Newest))
	}
	if n.Disk == nil {
		return
	}
	disk := fmt.Sprintf("%s free of %s; the node's logs take %s", text.Bytes(n.Disk.Free),
		text.Bytes(n.Disk.Total), text.Bytes(n.Disk.LogBytes))
	if n.Disk.BytesPerDay > 0 {
		disk += "; it grows by " + n.Disk.Growth()
	}
	s.prose("", plain, "Disk  ", plain, disk)
}

// table writes a head and some of total rows. It writes nothing if there are none.
func (s *screen) table(rows []string, total int) {
	if total == 0 {
		return
	}
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, strings.Join(rows, "\n")+"\n") // a builder takes everything
	_ = table.Flush()
	head, body, _ := strings.Cut(aligned.String(), "\n")
	s.WriteString("\n" + s.Paint(dim, head) + "\n" + body)
	if leftOut := total - len(rows[1:]); leftOut > 0 {
		s.line("and ", text.Number(leftOut), " smaller, which --format json lists")
	}
}

func orDash(given bool, value string) string {
	if given {
		return value
	}
	return "-"
}

func (s *screen) databases(databases []check.Database) {
	databases = slices.Clone(databases)
	slices.SortStableFunc(databases, func(a, b check.Database) int { return cmp.Compare(b.Bytes, a.Bytes) })
	rows := []string{"DATABASE\tREPLICA\tNEXT START\tLAST TX\tAT (UTC)\tCOMMITLOG\tSNAPSHOTS\tLOGS\tA DAY"}
	for i, d := range databases {
		if i >= maxRows && d.NextStart == check.Starts {
			continue
		}
		last := "-"
		if d.LastTransaction != nil {
			last = fmt.Sprint(*d.LastTransaction)
		}
		snapshots := text.Bytes(d.SnapshotBytes)
		if d.Estimated {
			snapshots = "about " + snapshots
		}
		rows = append(rows, strings.Join([]string{
			oneLine(d.Label()), cmp.Or(d.Replica, "-"), string(d.NextStart), last,
			orDash(!d.LastTime.IsZero(), d.LastTime.UTC().Format(time.DateTime)),
			text.Bytes(d.CommitlogBytes), snapshots, text.Bytes(d.LogBytes),
			orDash(d.BytesPerDay > 0, text.Bytes(d.BytesPerDay)),
		}, "\t"))
	}
	s.table(rows, len(databases))
}

func (s *screen) unreferenced(replicas []check.Unreferenced) {
	replicas = slices.Clone(replicas)
	slices.SortStableFunc(replicas, func(a, b check.Unreferenced) int { return cmp.Compare(b.Bytes, a.Bytes) })
	rows := []string{"UNREFERENCED\tSIZE\tLAST WRITE (UTC)\tIDENTITY"}
	for _, r := range replicas[:min(len(replicas), maxRows)] {
		identity := cmp.Or(r.Identity, "unknown")
		if r.Name != "" {
			identity += " (" + oneLine(r.Name) + ")"
		}
		rows = append(rows, fmt.Sprintf("replica %s\t%s\t%s\t%s", r.Replica, text.Bytes(r.Bytes),
			orDash(!r.LastWrite.IsZero(), r.LastWrite.UTC().Format(time.DateTime)), identity))
	}
	s.table(rows, len(replicas))
}

// finding writes one finding. The caller asks for the advice only with the first finding of each kind.
func (s *screen) finding(f *check.Finding, withAdvice bool) {
	title := text.Join(": ", oneLine(f.Label()), f.Title)
	s.line("\n", s.Paint(sinks.SeverityStyle(f.Severity), f.Severity.String()), " ", s.Paint(bold, title), " ",
		s.Paint(dim, "["+f.Slug+"]"))
	if f.Path != "" {
		s.line("  ", oneLine(f.Path))
	}
	s.prose("  ", plain, "", plain, oneLine(f.Detail))
	if withAdvice {
		s.prose("  ", plain, "", plain, f.Cause)
		for i, step := range f.Steps {
			s.prose("  ", plain, fmt.Sprintf("%d. ", i+1), plain, oneLine(step))
		}
	}
	for i, recovery := range f.Recoveries {
		heading := "Recovery: "
		if len(f.Recoveries) > 1 {
			heading = fmt.Sprintf("Recovery %d of %d: ", i+1, len(f.Recoveries))
		}
		s.line()
		s.prose("  ", bold, heading, plain, recovery.Summary)
		s.line()
		for _, command := range recovery.Commands {
			s.line("    ", text.Printable(command))
		}
	}
}
