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
	"sidenote/patterns"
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
	if err == nil && f.Command.Name == "dev" && reasons != nil && reasons[0].Record.Role == patterns.Wrapper {
		lastBuild := max(0, strings.LastIndex(f.Output, "Building...")) // which has the reason for that summary
		reasons, err = asker.Exact(ctx, f.Output[lastBuild:])
	}
	if err != nil {
		return "", err
	}
	targets, unreadable := f.Command.targets()
	if reasons == nil && len(targets) == 0 && unreadable == nil {
		return "", nil
	}
	note := cmp.Or(records.Notes(reasons, terminal, f.Command.language(targets)),
		"\nsidenote: no record knows this error\n")
	unwrapped := sinks.Terminal{Colour: terminal.Colour} // so that paths can be copied
	for _, t := range targets {
		note += unwrapped.Note(sinks.Bold, "server", t.Server.String()) +
			unwrapped.Note(sinks.Bold, "database", t.Database.String()) +
			unwrapped.Note(sinks.Bold, "identity", t.Identity.String())
	}
	if unreadable != nil {
		note += terminal.Note(sinks.Bold, "settings", "not known: "+unreadable.Error())
	}
	for _, t := range targets {
		if !t.isLocal() || !strings.Contains(output, "fatal error") {
			continue
		}
		if e, folder := f.findPanic(ctx, asker, t); e != nil {
			e.Source = annotator.Place{}
			note += fmt.Sprintf("\nsidenote: the module's log in %s has this:\n%s", text.Printable(folder),
				sinks.Pretty(terminal).Append(nil, e))
		} else {
			note += terminal.Note(sinks.Bold, "panic",
				"none found in a module's log on this machine; `spacetime logs` asks the node for the log")
		}
	}
	return note, nil
}

// findPanic gives the last panic that the target's function logged while the command ran, or nil,
// and the folder of its log.
func (f Failure) findPanic(ctx context.Context, asker ask.Asker, t target) (found *annotator.Event, folder string) {
	dayOf := func(at time.Time) time.Time { return at.UTC().Truncate(24 * time.Hour) }
	isCall := f.Command.Name == "call" && len(t.rest) > 0
	for _, replica := range f.Command.replicas(t) {
		for _, day := range slices.Compact([]time.Time{dayOf(f.Started), dayOf(time.Now())}) {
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

// foldName makes "eraseNote" and "erase_note" one name, as a module's case conversion does.
func foldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
