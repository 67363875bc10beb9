package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Terminal paints and wraps text, and makes it safe to show.
type Terminal interface {
	Paint(style, text string) string
	Wrap(text string, indent int) string
}

// The styles, as parameters of a colour code.
const (
	bold = "1"
	dim  = "2"
)

// maxRows is the length of a table. Rows with trouble are never left out.
const maxRows = 20

// A page is a report as text.
type page struct {
	strings.Builder
	Terminal
	severityStyle func(patterns.Severity) string
}

// WriteText writes the report for people.
func (r *Report) WriteText(out io.Writer, terminal Terminal, severityStyle func(patterns.Severity) string) error {
	p := &page{Terminal: terminal, severityStyle: severityStyle}
	p.line(0, p.Paint(bold, p.Wrap(oneLine(r.Summary), 0)))
	p.WriteString("\n")
	p.node(r.Node)
	p.databases(r.Databases)
	p.unreferenced(r.Unreferenced)
	advised := map[string]bool{}
	for _, f := range r.Findings {
		p.finding(f, !advised[f.Slug])
		advised[f.Slug] = true
	}
	if len(r.NotChecked) > 0 {
		p.line(0, "\n"+p.Paint(bold, "Not checked"))
	}
	for i, note := range r.NotChecked {
		if i == maxRows {
			p.line(2, fmt.Sprintf("and %s more, which --format json lists", text.Number(len(r.NotChecked)-i)))
			break
		}
		p.line(2, "- "+p.Wrap(oneLine(note), 4))
	}
	_, err := io.WriteString(out, p.String())
	return err
}

func (p *page) line(indent int, line string) {
	p.WriteString(strings.Repeat(" ", indent) + line + "\n")
}

// oneLine keeps a name or a path from breaking the layout.
func oneLine(value string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(text.Printable(value))
}

func (p *page) node(n Node) {
	state := string(n.State)
	if n.State == node.Unknown {
		state = "not seen (" + n.StateEvidence + ")"
	} else if n.PID != 0 {
		state += fmt.Sprintf(" (process %d)", n.PID)
	}
	p.line(0, "Node  "+oneLine(n.DataDir))
	version := cmp.Or(oneLine(n.Version), "unknown version")
	p.line(6, p.Wrap(fmt.Sprintf("%s, %s; next start: %s", version, oneLine(state), n.NextStart), 6))
	if n.Disk == nil {
		return
	}
	disk := fmt.Sprintf("%s free of %s; the node's logs take %s", text.Bytes(n.Disk.FreeBytes),
		text.Bytes(n.Disk.TotalBytes), text.Bytes(n.Disk.LogBytes))
	if n.Disk.BytesPerDay > 0 {
		disk += fmt.Sprintf("; it grows by %s a day", text.Bytes(n.Disk.BytesPerDay))
	}
	if !n.Disk.FullAt.IsZero() {
		disk += ", and is full on " + n.Disk.FullAt.Format(time.DateOnly)
	}
	p.line(0, "Disk  "+p.Wrap(disk, 6))
}

func (p *page) table(rows []string, leftOut int) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, strings.Join(rows, "\n")+"\n") // a builder takes everything
	_ = table.Flush()
	head, body, _ := strings.Cut(aligned.String(), "\n")
	p.WriteString("\n" + p.Paint(dim, head) + "\n" + body)
	if leftOut > 0 {
		p.line(0, fmt.Sprintf("and %s smaller, which --format json lists", text.Number(leftOut)))
	}
}

func orDash(given bool, value string) string {
	if given {
		return value
	}
	return "-"
}

func (p *page) databases(databases []Database) {
	if len(databases) == 0 {
		return
	}
	databases = slices.Clone(databases)
	slices.SortStableFunc(databases, func(a, b Database) int { return cmp.Compare(b.Bytes, a.Bytes) })
	rows := []string{"DATABASE\tREPLICA\tNEXT START\tLAST TX\tAT (UTC)\tCOMMITLOG\tSNAPSHOTS\tLOGS\tA DAY"}
	for i, d := range databases {
		if i >= maxRows && d.NextStart == Starts {
			continue
		}
		last := "-"
		if d.LastTransaction != nil {
			last = fmt.Sprint(*d.LastTransaction)
		}
		rows = append(rows, strings.Join([]string{
			oneLine(d.Label()), cmp.Or(d.Replica, "-"), string(d.NextStart), last,
			orDash(!d.LastTime.IsZero(), clock(d.LastTime)),
			text.Bytes(d.CommitlogBytes), text.Bytes(d.SnapshotBytes), text.Bytes(d.LogBytes),
			orDash(d.BytesPerDay > 0, text.Bytes(d.BytesPerDay)),
		}, "\t"))
	}
	p.table(rows, len(databases)+1-len(rows))
}

func (p *page) unreferenced(replicas []Unreferenced) {
	if len(replicas) == 0 {
		return
	}
	replicas = slices.Clone(replicas)
	slices.SortStableFunc(replicas, func(a, b Unreferenced) int { return cmp.Compare(b.Bytes, a.Bytes) })
	rows := []string{"UNREFERENCED\tSIZE\tLAST WRITE (UTC)\tIDENTITY"}
	for _, r := range replicas[:min(len(replicas), maxRows)] {
		identity := cmp.Or(r.Identity, "unknown")
		if r.Name != "" {
			identity += " (" + oneLine(r.Name) + ")"
		}
		rows = append(rows, fmt.Sprintf("replica %s\t%s\t%s\t%s", r.Replica, text.Bytes(r.Bytes),
			orDash(!r.LastWrite.IsZero(), clock(r.LastWrite)), identity))
	}
	p.table(rows, len(replicas)+1-len(rows))
}

// finding gives advice only if asked to, so that it stands once for all findings of a kind.
func (p *page) finding(f incident.Finding, withAdvice bool) {
	title := f.Title
	if f.Database != "" {
		title = oneLine(cmp.Or(f.DatabaseName, text.ShortName(f.Database))) + ": " + title
	}
	severity := p.Paint(p.severityStyle(f.Severity), f.Severity.String())
	p.line(0, "\n"+severity+" "+p.Paint(bold, title)+" "+p.Paint(dim, "["+f.Slug+"]"))
	if f.Path != "" {
		p.line(2, oneLine(f.Path))
	}
	p.line(2, p.Wrap(oneLine(f.Detail), 2))
	if withAdvice {
		p.line(2, p.Wrap(f.Cause, 2))
		for i, step := range f.Steps {
			p.line(2, fmt.Sprintf("%d. %s", i+1, p.Wrap(oneLine(step), 5)))
		}
	}
	for i, recovery := range f.Recoveries {
		heading := "Recovery:"
		if len(f.Recoveries) > 1 {
			heading = fmt.Sprintf("Recovery %d of %d:", i+1, len(f.Recoveries))
		}
		summary := strings.TrimPrefix(p.Wrap(heading+" "+recovery.Summary, 2), heading)
		p.line(0, "\n  "+p.Paint(bold, heading)+summary+"\n")
		for _, command := range recovery.Commands {
			p.line(4, text.Printable(command))
		}
	}
}
