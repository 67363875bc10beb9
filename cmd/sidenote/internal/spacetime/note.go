package spacetime

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/cmd/sidenote/internal/records"
	"sidenote/internal/text"
	"sidenote/sinks"
)

// A Failure is a command that has failed.
type Failure struct {
	Command Command
	Started time.Time
	// Output is the end of what it printed.
	Output string
}

// Note says what the error is, what the command addressed, and where a local module panicked. It may be empty.
func (f Failure) Note(ctx context.Context, asker ask.Asker, terminal sinks.Terminal) (string, error) {
	output := f.Output
	if at := strings.LastIndex(output, "\nError: "); at >= 0 && f.Command.printsData() {
		output = output[at:]
	}
	reasons, err := asker.Exact(ctx, output)
	if err != nil {
		return "", err
	}
	targets, unreadable := f.Command.targets()
	if reasons == nil && len(targets) == 0 && unreadable == nil {
		return "", nil
	}
	n := note{terminal: terminal}
	n.WriteString(cmp.Or(records.Notes(reasons, terminal, f.Command.language(targets)),
		"\nsidenote: no record knows this error\n"))
	for _, target := range targets {
		n.choice("server", target.Server)
		n.choice("database", target.Database)
		n.choice("identity", target.Identity)
	}
	if unreadable != nil {
		n.line("settings", "not known: "+unreadable.Error())
	}
	if strings.Contains(output, "fatal error") {
		for _, target := range slices.DeleteFunc(targets, func(t target) bool { return !t.isLocal() }) {
			n.panic(f.findPanic(ctx, asker, target))
		}
	}
	return n.String(), nil
}

// findPanic gives the last panic that the target's function logged while the command ran, or nil,
// and the folder of its log.
func (f Failure) findPanic(ctx context.Context, asker ask.Asker, t target) (found *annotator.Event, folder string) {
	isCall := f.Command.Name == "call" && len(t.rest) > 0
	for _, replica := range f.Command.replicas(t) {
		for _, day := range slices.CompactFunc([]time.Time{f.Started.UTC(), time.Now().UTC()}, isSameDay) {
			log, _ := replica.RecentLog(day)    // what cannot be read shows no panic, which the note says
			panics, _ := asker.Panics(ctx, log) // likewise
			for i, e := range panics {
				isItsOwn := !isCall || e.Function == "" || foldName(e.Function) == foldName(t.rest[0])
				if isItsOwn && !e.Time.Before(f.Started.Truncate(time.Microsecond)) {
					found, folder = &panics[i], replica.ModuleLogs()
				}
			}
		}
	}
	return found, folder
}

func isSameDay(a, b time.Time) bool { return a.YearDay() == b.YearDay() }

// foldName makes "eraseNote" and "erase_note" one name, as a module's case conversion does.
func foldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

type note struct {
	strings.Builder
	terminal sinks.Terminal
}

const bold = "1"

func (n *note) line(label, prose string) { n.WriteString(n.terminal.Note(bold, label, prose)) }

// choice is not wrapped, so that its paths can be copied.
func (n *note) choice(label string, c choice) {
	if c.Value != "" {
		n.WriteString(sinks.Terminal{Colour: n.terminal.Colour}.Note(bold, label, text.OneLine(c.Value+"; from "+c.Source)))
	}
}

func (n *note) panic(e *annotator.Event, folder string) {
	if e == nil {
		n.line("panic", "none found in a module's log on this machine; `spacetime logs` asks the node for it")
		return
	}
	e.Source = annotator.Place{}
	fmt.Fprintf(&n.Builder, "\nsidenote: the module's log in %s has this:\n%s", text.Printable(folder),
		sinks.Pretty(n.terminal).Append(nil, e))
}
