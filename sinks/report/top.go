package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"sidenote/internal/check"
	"sidenote/internal/text"
	"sidenote/sinks"
)

// WriteTop writes a profile for people: the answer, then the few busiest databases, then the findings.
func WriteTop(out io.Writer, terminal sinks.Terminal, p *check.Profile) error {
	s := &screen{Terminal: terminal}
	s.prose("", plain, "", bold, oneLine(p.Summary))
	shown, more := text.FirstOf(p.Databases, 3)
	for _, d := range shown {
		s.line("\n", s.Paint(bold, cmp.Or(d.Name, text.ShortName(d.Identity))), "  ", shareBar(d.Busy), " busy, ",
			text.Count(d.Clients, "client"), ", ", text.Bytes(d.MemoryBytes), " in the module")
		s.reducers(d.Reducers)
		rows := []string{"TABLE\tROWS\tROWS/S\tWRITTEN BY"}
		for _, t := range d.Tables[:min(len(d.Tables), topRows)] {
			rows = append(rows, strings.Join([]string{oneLine(t.Name), text.Number(t.Rows), text.Decimal(t.RowsPerSecond),
				cmp.Or(oneLine(strings.Join(t.WrittenBy, ", ")), "-")}, "\t"))
		}
		s.table(rows, len(d.Tables))
	}
	if more != "" {
		s.line("\n", more, " databases, which --database NAME or --format json shows")
	}
	return s.finish(out, p.Findings, p.Skipped)
}

const topRows = 8

func (s *screen) reducers(reducers []check.ReducerProfile) {
	rows := []string{"REDUCER\tBUSY\tCALLS/S\tFAILED/S\tMS/CALL\tCOMMITLOG/S"}
	var writer string
	var most, all float64
	for _, r := range reducers {
		written := "-"
		if bytes := r.CommitlogBytesPerSecond; bytes != nil {
			if written, all = text.Bytes(int64(*bytes)), all+*bytes; *bytes > most {
				writer, most = r.Name, *bytes
			}
		}
		rows = append(rows, strings.Join([]string{oneLine(r.Name), shareBar(r.Busy), text.Decimal(r.CallsPerSecond),
			text.Decimal(r.FailuresPerSecond), text.Decimal(r.MillisecondsPerCall), written}, "\t"))
	}
	if s.table(rows[:min(len(rows), 1+topRows)], len(reducers)); most > 0 {
		s.line(oneLine(writer), " writes ", text.Percent(most/all), " of the commitlog: ", text.Bytes(int64(most*86400)),
			" a day, before compression.")
	}
}

func shareBar(share float64) string {
	const width = 10
	full := int(math.Round(share * width))
	return fmt.Sprintf("%s%s %5s", strings.Repeat("█", full), strings.Repeat("░", width-full), text.Percent(share))
}
