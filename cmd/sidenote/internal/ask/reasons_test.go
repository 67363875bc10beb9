package ask

import (
	"strings"
	"testing"

	"sidenote/patterns"
)

func faultsOf(answers []Answer) string {
	var faults []string
	for _, answer := range answers {
		faults = append(faults, answer.Record.Fault)
	}
	return strings.Join(faults, " ")
}

func refusal(reasons ...string) string {
	return "Checking for breaking changes...\nErrors occurred:\n" + strings.Join(reasons, "\n\n") +
		"\n\n\nAborting publish due to required manual migration.\nError: Aborting because publishing would require " +
		"manual migration or deletion of data and --delete-data was not specified.\n"
}

func added(column, table string) string {
	return "Adding a column " + column + " to table " + table + " requires a default value annotation"
}

func removed(column, table string) string {
	return "Removing a column " + column + " from table " + table + " requires a manual migration"
}

func reordered(table string) string {
	return "Reordering table " + table + " requires a manual migration"
}

func TestTheReasonsLead(t *testing.T) {
	const (
		failed   = "error: could not compile `game` (lib) due to 2 previous errors\n"
		unknown  = "error[E9999]: the moon is in the way\n --> src/lib.rs:1:1\n  |\n\n"
		known    = "error: Expected a string literal for `name`, but found an identifier.\n --> src/lib.rs:3:9\n  |\n\n"
		warning  = "warning: No space left on device\n --> src/lib.rs:2:1\n  |\n\n"
		compiles = "src/a.ts(1,2): error TS9999: odd\nsrc/a.ts(3,4): error TS2322: Type 'number' is not assignable to type 'bigint'.\n"
	)
	asker := builtinAsker(t)
	for _, c := range []struct{ output, faults string }{
		{refusal(reordered("pet"), reordered("pet")), "columns-reordered"},
		{refusal(added("xp", "pet"), added("hp", "pet")), "new-column-needs-default new-column-needs-default"},
		{refusal(removed("xp", "pet"), reordered("pet"), reordered("pet")), "column-removed"},
		{refusal(removed("xp", "pet"), reordered("pet"), reordered("inn")), "column-removed columns-reordered"},
		{refusal(added("score", "pet"), removed("xp", "pet"), reordered("pet")), "column-renamed"},
		{refusal(added("score", "inn"), removed("xp", "pet")), "new-column-needs-default column-removed"},
		{refusal(added("a", "pet"), removed("b", "pet"), removed("c", "pet")), "column-renamed column-removed"},
		{warning + known + unknown + failed, "accessor-missing"},
		{warning + unknown + known + failed, "rust-compile-error"},
		{unknown + "error[E0599]: odd\n7 | \"No space left on device (os error 28)\"\n\n" + failed, "rust-compile-error"},
		{"error: failed to write: No space left on device (os error 28)\n" + warning + failed, "disk-full"},
		{"2026-01-01 12:30:45 - warning - No space left on device (os error 28)\n", "disk-full"},
		{compiles, "typescript-compile-error"},
	} {
		for _, output := range []string{c.output, strings.ReplaceAll(c.output, "\n", "\r\n")} {
			answers, err := asker.Exact(t.Context(), output)
			if got := faultsOf(answers); got != c.faults || err != nil {
				t.Errorf("got %q, %v, want %q for:\n%s", got, err, c.faults, output)
			}
		}
	}
}

func TestARenameNamesBothColumns(t *testing.T) {
	answers, _ := builtinAsker(t).Exact(t.Context(), refusal(added("score", "pet"), removed("xp", "pet")))
	cause := patterns.Quote(answers[0].Record.Documentation, answers[0].Event.Captures.Get)
	for _, name := range []string{"`xp`", "`score`", "`pet`"} {
		if !strings.Contains(cause, name) {
			t.Errorf("%s is not in %q", name, cause)
		}
	}
}

func TestAChangedTextKeepsItsRootCause(t *testing.T) {
	const (
		duplicate = "IndexError: Unique constraint violation 'k' in table 'pet': column(s): '[0]' value: 1"
		locked    = "Database is already opened. Path: `/a/db.lock`. Error: Permission denied (os error 13)"
	)
	asker := builtinAsker(t)
	for text, fault := range map[string]string{
		duplicate:                                "unique-constraint-violated",
		strings.ToLower(duplicate):               "unique-constraint-violated",
		strings.ToLower(locked + ".: " + locked): "permission-denied",
		"error executing message (reducer: Some(\"jion\")) (err: no such\nreducer)":                       "reducer-not-found",
		"ERROR: COULD NOT DETECT THE LANGUAGE OF THE MODULE. ARE YOU IN A SPACETIMEDB PROJECT DIRECTORY?": "module-folder-not-found",
		"Error: error sending request for url (https://127.0.0.1:3000/v1/ping)\n\nCaused by:\n    0: error:0A00010B:SSL\n" +
			"routines:ssl3_get_record:wrong version number": "tls-to-plain-port",
		"Adding a column xp to table pet requires a default":                                                          "new-column-needs-default",
		"client error (Connect): dns error: refusing to\nconnect to private or special-purpose addresses":             "private-address-refused",
		"[UNRESOLVED_IMPORT] Error: Could not resolve 'zod' in src/index.ts\n 1 │ import { SenderError } from 'zod';": "import-not-resolved",
		"calling a reducer does nothing": "call-does-nothing",
		// Longer records differ from these by one word, which is what their advice is about.
		"WebSocket connection to 'ws://localhost:3000/v1/database/arena/subscribe' failed:": "websocket-connect-failed",
		"WebSocket connection to 'ws://game.example/v1/database/arena/subscribe' failed":    "websocket-connect-failed",
	} {
		answers, err := asker.Text(t.Context(), text)
		if got, _, _ := strings.Cut(faultsOf(answers), " "); got != fault || err != nil {
			t.Errorf("%q gives %q, %v, want %s", text, got, err, fault)
		}
	}
}

func TestAGuessHoldsBackADrasticStep(t *testing.T) {
	record := patterns.Record{Tags: []string{"drastic"}, Solutions: []string{"Stop the node."}}
	if steps := (&Answer{Record: &record}).Steps(); len(steps) != 1 {
		t.Errorf("a sure answer has the steps %q", steps)
	}
	if steps := (&Answer{Record: &record, Approximate: true}).Steps(); len(steps) != 2 || steps[1] != "Stop the node." {
		t.Errorf("a guess has the steps %q", steps)
	}
}

func TestAFragmentOfSeveralMessagesGivesTheChoice(t *testing.T) {
	answers, err := builtinAsker(t).Text(t.Context(), "is not authorized")
	if len(answers) < 2 || !answers[0].Approximate || err != nil {
		t.Errorf("got %q, %v", faultsOf(answers), err)
	}
}

func TestACommandsErrorIsNoQuestion(t *testing.T) {
	answers, err := builtinAsker(t).Text(t.Context(), "Error: the database of monsters is empty")
	if answers != nil || err != nil {
		t.Errorf("got %q, %v", faultsOf(answers), err)
	}
}
