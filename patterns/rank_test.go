package patterns

import (
	"strings"
	"testing"
)

type option func(*Record)

// known makes a built-in record.
func known(slug, message string, options ...option) Record {
	r := Record{Slug: slug, ErrorMessage: message, MessagePattern: PatternOf(message), Builtin: true}
	for _, apply := range options {
		apply(&r)
	}
	return r
}

const listHeading = "Errors occurred:\n"

func wrapper(r *Record)       { r.Role = Wrapper }
func final(r *Record)         { r.Role = Final }
func users(r *Record)         { r.Builtin = false }
func harmless(r *Record)      { r.Severity = Info }
func panics(r *Record)        { r.ErrorType = "panic" }
func markedGeneric(r *Record) { r.Generic = new(true) }
func notGeneric(r *Record)    { r.Generic = new(false) }

func advice(kind string) option { return func(r *Record) { r.Advice = kind } }
func only(scope Scope) option   { return func(r *Record) { r.Only = scope } }

func at(file string, line int) option {
	return func(r *Record) { r.FilePath, r.LineNumber = file, line }
}

func matcherOf(t testing.TB, engine Engine, records []Record) *Matcher {
	t.Helper()
	catalog, problems := NewCatalog(records)
	index, err := catalog.Compile(engine)
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	return index.NewMatcher()
}

var (
	inStderr    = Context{}
	inWarning   = Context{Logged: true}
	inInfo      = Context{Logged: true, BelowWarn: true}
	inModuleLog = Context{Logged: true, Module: true}

	disk  = known("disk", "there is no space on the disk")
	open  = known("open", "could not open the segment: {e}")
	wrap  = known("wrap", "a very long label that wraps anything: {e}", wrapper)
	left  = known("left", "the client went away abruptly: {e}", final)
	table = known("table", "there is no table named `{table}`")
	// These have generic words.
	full = known("full", "Table is full", at("crates/table.rs", 1))
	mine = known("mine", "name taken", users)
)

// A ranker checks rankings among a few records.
type ranker struct {
	*testing.T
	matcher *Matcher
}

func among(t *testing.T, records ...Record) ranker {
	return ranker{t, matcherOf(t, DefaultEngine(), records)}
}

// expect takes the slugs in order, each with a ? if it is doubtful.
func (r ranker) expect(context Context, text, want string) {
	r.Helper()
	var slugs []string
	for _, m := range r.matcher.MatchText(text, context) {
		slugs = append(slugs, m.Record.Slug+map[bool]string{true: "?"}[m.Doubtful])
	}
	if got := strings.Join(slugs, " "); got != want {
		r.Errorf("%q in %+v: got %q, want %q", text, context, got, want)
	}
}

func TestOnly(t *testing.T) {
	const text = "unwrapped a value of nothing"
	r := among(t, known("node", text, only(OutsideModule)), known("module", text, only(InModule)))
	r.expect(inStderr, text, "node")
	r.expect(inModuleLog, text, "module")
}

func TestIsGeneric(t *testing.T) {
	const text = "the queue should never be empty"
	among(t, known("plain", text)).expect(inInfo, text, "plain")
	among(t, known("marked", text, markedGeneric)).expect(inStderr, text, "marked?")
	among(t, full).expect(inStderr, "Table is full", "full?")

	r := among(t, known("panic", text, panics))
	r.expect(inStderr, text, "panic")
	r.expect(inInfo, "checking that "+text, "")
}

func TestIsCoincidence(t *testing.T) {
	r := among(t, full, mine)
	r.expect(inWarning, "the poker Table is full of players", "")
	r.expect(inModuleLog, "Table is full", "")
	r.expect(inWarning, "the name taken first", "mine?")
}

func TestFillsClause(t *testing.T) {
	r := among(t, full, known("lost", "lost {n} rows"))
	for _, text := range []string{
		"insert: Table is full (id 7)", "Err(Table is full)", "[db] Table is full, sorry", "Uncaught Table is full",
		"reason=Table is full table=7", "Table is full @c200",
	} {
		r.expect(inStderr, text, "full?")
	}
	for _, text := range []string{"my Table is full", "MyTable is full", "Table is full of it", "lost 1\n2 rows"} {
		r.expect(inStderr, text, "")
	}
}

func TestSpansListItems(t *testing.T) {
	const errors = "the column a was renamed\n\nthe index b was removed"
	r := among(t, known("removed", "the column {c} was removed"))
	r.expect(inWarning, errors, "removed")
	r.expect(inWarning, listHeading+errors, "")
}

func TestCompareStrength(t *testing.T) {
	both := known("both", "could not open the segment: there is no space on the disk")
	among(t, both, open, disk).expect(inWarning, both.ErrorMessage, "both")

	const text = "two records have this message"
	line7 := Context{File: "crates/a.rs", Line: 7}
	otherFile := func(r *Record) { r.OtherFiles = []string{"crates/a.rs"} }
	for _, tie := range [][2]Record{
		{known("first", text, users), known("second", text, at("crates/a.rs", 7))},
		{known("first", text, at("crates/a.rs", 1)), known("second", text, only(OutsideModule))},
		{known("first", text, otherFile), known("second", text, at("crates/b.rs", 7))},
		{known("first", text, at("crates/a.rs", 7)), known("second", text, at("crates/a.rs", 1))},
		{known("first", text, only(OutsideModule)), known("second", text)},
	} {
		among(t, tie[:]...).expect(line7, text, "first")
	}
	among(t, known("first", text), known("second", text)).expect(line7, text, "second")
}

func TestIsMostlyCovered(t *testing.T) {
	const text = "could not open the segment has a bad checksum"
	opening := known("opening", "could not open the segment")
	among(t, opening, known("sum", "segment has a bad checksum")).expect(inWarning, text, "sum opening")
	among(t, opening, known("sum", "open the segment has a")).expect(inWarning, text, "opening")
}

func TestOverridesFinal(t *testing.T) {
	const text = "the client went away abruptly: name taken"
	among(t, left, mine).expect(inWarning, text, "mine left")
	among(t, known("left", left.ErrorMessage, final, users), mine).expect(inWarning, text, "left")
}

func TestIsQuotedBy(t *testing.T) {
	r := among(t, disk, table, known("said", "the other side has said `{reason}`"),
		known("passed", "passing on the words `{words}`", wrapper), known("bare", "there is no index named {index}."))
	r.expect(inWarning, "there is no table named `there is no space on the disk`", "table")
	r.expect(inWarning, "the other side has said `there is no space on the disk`", "disk said")
	r.expect(inWarning, "passing on the words `there is no space on the disk`", "disk passed?")
	r.expect(inWarning, "there is no index named there is no space on the disk.", "disk bare")
	among(t, disk, known("weak", "no `{x}`")).expect(inStderr, "no `there is no space on the disk`", "disk weak?")
}

func TestIsDetailOf(t *testing.T) {
	const text = "the client went away abruptly: there is no space on the disk"
	r := among(t, left, disk, full, wrap)
	r.expect(inWarning, text, "left disk")
	r.expect(inWarning, "the client went away abruptly: Table is full", "left")
	r.expect(inWarning, listHeading+"the client went away abruptly: x\n\nTable is full", "left full")
	among(t, known("left", left.ErrorMessage, final, harmless), known("disk", disk.ErrorMessage, harmless)).
		expect(inWarning, text, "disk left")

	// A final record that is itself detail has no say.
	among(t, known("left", left.ErrorMessage, final, harmless), known("open", open.ErrorMessage, final),
		known("disk", disk.ErrorMessage, harmless)).
		expect(inWarning, "the client went away abruptly: could not open the segment: "+disk.ErrorMessage,
			"disk left open")
}

func TestSupportsWhatFollows(t *testing.T) {
	r := among(t, full, open, wrap, known("relay", "internal error: {e}", wrapper, markedGeneric))
	r.expect(inWarning, "could not open the segment: Table is full", "full open")
	r.expect(inWarning, "a very long label that wraps anything: Table is full", "full wrap?")
	r.expect(inWarning, "internal error: Table is full", "full? relay?")
	among(t, open, mine).expect(inStderr, "could not open the segment: a name taken in vain", "open mine?")
}

func TestIsWholeMessage(t *testing.T) {
	r := among(t, full, mine, known("gone", "{what} is gone", users))
	r.expect(inWarning, "Table is full", "full")
	r.expect(inWarning, "someone said: Table is full", "full?")
	r.expect(inModuleLog, "join: name taken", "mine")
	r.expect(inStderr, "name taken", "mine?")
	r.expect(inWarning, "the key is gone", "gone?")
}

func TestIsFromItsFile(t *testing.T) {
	r := among(t, full)
	r.expect(inWarning, "insert: Table is full", "full?")
	r.expect(Context{Logged: true, File: "crates/table.rs"}, "insert: Table is full", "full")
}

func TestTierDroppedInAHealthyLine(t *testing.T) {
	r := among(t, full, mine)
	r.expect(inInfo, "a name taken in vain", "mine?")
	r.expect(inInfo, "Table is full", "")
	r.expect(Context{Logged: true, BelowWarn: true, File: "crates/table.rs"}, "Table is full", "full")
}

func TestTierWrapper(t *testing.T) {
	r := among(t, disk, wrap)
	r.expect(inWarning, "a very long label that wraps anything: who knows", "wrap?")
	r.expect(inWarning, "there is no space on the disk: a very long label that wraps anything: x", "disk wrap?")
}

func TestTierVague(t *testing.T) {
	const text = "could not open the segment: Table is full"
	specific, family := advice("specific"), advice("family")
	for want, records := range map[string][]Record{
		"a full": {known("a", open.ErrorMessage, specific), known("full", "Table is full", family)},
		"full b": {known("b", open.ErrorMessage, specific), known("full", "Table is full", specific)},
		"full d": {known("d", open.ErrorMessage, specific), known("full", "Table is full", family, notGeneric)},
		"full c": {known("c", open.ErrorMessage, family), known("full", "Table is full", family)},
	} {
		among(t, records...).expect(inWarning, text, want)
	}
}

func TestRootCauseFirst(t *testing.T) {
	r := among(t, open, disk, table)
	r.expect(inWarning, "could not open the segment: x\nCaused by:\n  there is no space on the disk", "disk open")
	r.expect(inWarning, listHeading+"there is no table named `a`\n\nthere is no space on the disk", "table disk")
}

func TestTrimLeadingCapture(t *testing.T) {
	matcher := among(t, wrap, known("scope", "{name} is not in scope for this query")).matcher
	for _, before := range []string{"", "a very long label that wraps anything: ", "Error: ", "    0: "} {
		text := before + "my x is not in scope for this query"
		value := matcher.MatchText(text, inStderr)[0].Captures[0]
		if got := text[value.Start:value.End]; got != "my x" {
			t.Errorf("%q captures %q", text, got)
		}
	}
}

func TestYieldsTo(t *testing.T) {
	in := func(subsystem string) option { return func(r *Record) { r.Subsystem = subsystem } }
	severe := func(r *Record) { r.Severity = Critical }
	specific, family := advice("specific"), advice("family")
	context := known("open", open.ErrorMessage, specific, in("log"), harmless)
	for _, c := range []struct {
		want  string
		cause Record
	}{
		{"open cause", known("cause", "Not possible", specific, in("sql"))},
		{"cause open", known("cause", "Not possible", specific, in("log"))},
		{"cause open", known("cause", "Not possible", specific, users)},
		{"cause open", known("cause", disk.ErrorMessage, specific, in("os"))},
		{"open cause", known("cause", disk.ErrorMessage, family, in("log"))},
		{"cause open", known("cause", disk.ErrorMessage, family, in("log"), severe)},
		{"cause open", known("cause", disk.ErrorMessage, family, in("os"))},
	} {
		among(t, context, c.cause).expect(inWarning, "could not open the segment: "+c.cause.ErrorMessage, c.want)
	}
}

func TestFindApart(t *testing.T) {
	pair := known("pair", "could not read the next commit: the file ends too early", final)
	short := known("short", "this statement is unsupported: SELECT {query}")
	r := among(t, pair, short, known("cause", "the file ends too early"))
	r.expect(inWarning, "could not read the next commit: at byte 7: the file ends too early", "pair")
	r.expect(inWarning, "could not read the next commit of 9: at byte 7 the file ends too early", "pair")
	r.expect(inWarning, "could not read the next commit since the file ends too early", "cause")
	r.expect(inWarning, "could not read the next commit: timeout\nthen: the file ends too early", "cause")
	r.expect(inWarning, "could not read the next commit: "+strings.Repeat("a: ", 200)+"the file ends too early", "cause")
	r.expect(inWarning, "this statement is unsupported: line 1: SELECT 1", "short")
	r.expect(inWarning, "this statement is unsupported: INSERT INTO t SELECT 1", "")

	for _, change := range []option{users, at("crates/log.rs", 1)} {
		exact := pair
		change(&exact)
		among(t, exact).expect(inWarning, "could not read the next commit: at byte 7: the file ends too early", "")
	}
}

func TestIsPartedBy(t *testing.T) {
	pair := known("pair", "the snapshot worker failed: there is no space on the disk", final)
	vague := known("vague", "could not take the next step: {e}", advice("family"))
	r := among(t, pair, disk, open, wrap, vague)
	r.expect(inWarning, "the snapshot worker failed: could not open the segment: there is no space on the disk", "disk open")
	r.expect(inWarning, "the snapshot worker failed: could not take the next step: there is no space on the disk", "pair vague")
	r.expect(inWarning, "the snapshot worker failed: a very long label that wraps anything: there is no space on the disk",
		"pair wrap?")
}

func FuzzPairs(f *testing.F) {
	matcher := matcherOf(f, Go, []Record{
		known("inner", "bad commit in {segment}: could not read {part}: short file"),
		known("open-ended", "{tool}: fatal: missing {what}"),
	})
	f.Add("bad commit in 7: at byte 9: could not read 3 bytes: again: short file")
	f.Add("cc: note: fatal (twice): missing x")
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range matcher.MatchText(text, inWarning) {
			if len(m.Captures) != len(m.Names) {
				t.Fatalf("%s has %d captures for %q", m.Record.Slug, len(m.Captures), m.Names)
			}
			for _, span := range m.Captures {
				if span.Start > span.End || span.End > len(text) {
					t.Fatalf("%s has the capture %v", m.Record.Slug, span)
				}
			}
		}
	})
}
