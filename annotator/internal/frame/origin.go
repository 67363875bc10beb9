package frame

import (
	"cmp"
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// This file decides what a line may be. Clients can put any text, newlines
// included, into a log's messages, so a line is not always what it looks like.

// A Channel is one of a node's outputs. Package annotator describes them.
type Channel uint8

// The channels.
const (
	UnknownChannel Channel = iota
	NodeLog
	ModuleLog
	Stderr
	Console
)

var channelNames = []string{"unknown", "node-log", "module-log", "stderr", "console"}

func (c Channel) String() string { return channelNames[c] }

// A writer is what a program's lines have shown about that program so far.
type writer struct {
	name   string
	isNode bool
	// wroteOther is set once the program has written anything but sidenote's output.
	wroteOther bool
}

// writerOf remembers the last maxQueued writers.
func (j *joiner) writerOf(l *line) *writer {
	i := slices.IndexFunc(j.writers, func(w writer) bool { return w.name == l.Writer })
	if i < 0 {
		j.writers = append(j.writers[max(0, len(j.writers)+1-maxQueued):], writer{name: strings.Clone(l.Writer)})
		i = len(j.writers) - 1
	}
	return &j.writers[i]
}

// mayStart reports whether a line of this kind can begin an entry after the open entry, which may be nil.
func (j *joiner) mayStart(l *line, kind dialect.Kind, open *pending) bool {
	switch {
	case j.channel == NodeLog:
		return kind == dialect.Node
	case j.channel == ModuleLog:
		return kind == dialect.ModuleJSON || kind == dialect.ModuleText
	case kind == dialect.Own:
		return j.channel == UnknownChannel && !j.writerOf(l).wroteOther
	case open != nil && open.inModuleLog:
		// Another log may have been appended to a module's log. That log opens with a header or the banner.
		return kind == dialect.ModuleText || kind == dialect.ModuleJSON || kind == dialect.Node ||
			dialect.OpensBanner(l.Text)
	default:
		return true
	}
}

// isModuleLog reports whether an entry shows that its stream is the text of `spacetime logs`.
func (j *joiner) isModuleLog(l *line, kind dialect.Kind) bool {
	return kind == dialect.ModuleText && j.channel == UnknownChannel && !j.writerOf(l).isNode &&
		dialect.HasLoggerStamp(l.Text)
}

// quotingEntry gives the open entry, if any, whose message contains a line that only looks like a transport's.
// Directly after an entry without a transport, a prefix or a record counts only if it starts a new entry.
func (j *joiner) quotingEntry(l *line, kind dialect.Kind, starts bool) (quoting *pending, quoted string) {
	if l.Substream == "" {
		return nil, ""
	}
	quotes := func(p *pending) bool {
		return p != nil && p.Kind.HoldsAnyLine() && (!starts && l.Priority == 0 || !j.mayStart(l, kind, p))
	}
	if bare := j.openIn(""); quotes(bare) && bare.last == j.count {
		return bare, cmp.Or(dialect.TrimEnd(l.Stored), l.prefixed, l.Text)
	}
	// The same goes for a prefix within a record, where other writers' records may have come between.
	if l.outerSubstream != "" {
		if bare := j.openIn(l.outerSubstream); quotes(bare) && (bare.last == j.count || bare.inModuleLog) {
			return bare, cmp.Or(l.prefixed, l.Text)
		}
	}
	return nil, ""
}

// attribute notes what the first line of an entry says about its writer, and
// refines the entry's kind by who wrote it.
func (j *joiner) attribute(l *line, kind dialect.Kind) dialect.Kind {
	w := j.writerOf(l)
	w.isNode = w.isNode || kind == dialect.Node || kind == dialect.Banner
	w.wroteOther = w.wroteOther || kind != dialect.Own && (kind != dialect.Plain || !dialect.MayBeOwn(l.Text))
	// The CLI writes `Error:` too.
	if kind == dialect.Failure && (w.isNode || j.channel == Stderr || j.channel == Console) {
		return dialect.FailedStart
	}
	if kind == dialect.Plain {
		if unit, stopped := dialect.CutUnit(l.Text); unit != "" && j.isNodesUnit(unit) && stopped {
			return dialect.UnitStop
		}
	}
	return kind
}

// isNodesUnit reports whether a unit that systemd names is the node's. In a log of unknown
// origin, the unit must have written a node's entries, or be the only unit in a log that has such entries.
func (j *joiner) isNodesUnit(unit string) bool {
	if j.firstUnit == "" {
		j.firstUnit = strings.Clone(unit)
	}
	j.severalUnits = j.severalUnits || unit != j.firstUnit
	if j.channel == Console || unit == dialect.UsualUnit {
		return true
	}
	ranInUnit := func(w writer) bool { return w.isNode && (w.name == unit || !j.severalUnits) }
	return slices.ContainsFunc(j.writers, ranInUnit)
}
