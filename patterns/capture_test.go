package patterns

import (
	"slices"
	"testing"
)

func lastCapture(t *testing.T, matcher *Matcher, context Context, text, slug string) string {
	t.Helper()
	matches := matcher.MatchText(text, context)
	i := slices.IndexFunc(matches, func(m Match) bool { return m.Record.Slug == slug })
	if i < 0 {
		t.Fatalf("%s is not in %q", slug, text)
	}
	value := matches[i].Captures[len(matches[i].Captures)-1]
	return text[value.Start:value.End]
}

func TestTrimTrailingCapture(t *testing.T) {
	matcher := among(t, disk, open, known("begins", "the history begins only at {offset}"),
		known("sum", "there is a bad checksum at tx_offset={n}"),
		known("path", "this file is unreadable: {path}")).matcher
	const begins, opening = "the history begins only at ", "could not open the segment: "
	for _, c := range []struct{ slug, before, want, after string }{
		{"begins", begins, "12", ` shard="a b" database=Identity(c200)`},
		{"begins", begins, "12", " why=it is late"},
		{"begins", begins, "12", ": nobody knows this cause replica=1"},
		{"begins", begins, "the last one", ": " + disk.ErrorMessage},
		{"begins", "Err(" + begins, "Some(12)", ") and so on"},
		{"begins", begins, `Row { id: 1, name: "a) b=c" }`, " replica=1"},
		{"begins", begins, "select * from t where id=1 and age=2", ""},
		{"begins", begins, "a, b, c", ""},
		{"begins", begins, "Host: example", ""},
		{"begins", begins, "TypeError: " + disk.ErrorMessage, ""},
		{"path", "this file is unreadable: ", `C:\my data\0.log`, ": " + disk.ErrorMessage},
		{"path", "this file is unreadable: ", disk.ErrorMessage + ": truly", ""},
		{"open", opening, "io: " + disk.ErrorMessage, " database=c200 replica=1"},
		{"open", opening, "odd size (sic: expected=1 actual=2", " replica=1"},
		{"open", opening, "there is a bad checksum at tx_offset=3: torn", " replica=1"},
		{"sum", opening + "there is a bad checksum at tx_offset=", "3", ": torn replica=1"},
	} {
		text := c.before + c.want + c.after
		if got := lastCapture(t, matcher, inWarning, text, c.slug); got != c.want {
			t.Errorf("%q: got %q, want %q", text, got, c.want)
		}
	}
	if got := lastCapture(t, matcher, inModuleLog, begins+"cave row=1", "begins"); got != "cave row=1" {
		t.Errorf("a module's log has no fields, but the capture is %q", got)
	}
}

func TestConfirmWrapped(t *testing.T) {
	r := among(t, known("plain", "changing the column {c} to {new} needs a migration"),
		known("renamed", "changing the column {c} to {new}, with a renamed case, needs a migration"))
	const wrapped = "note\nchanging the column kind to (a | b),\n  with a renamed\r\n\tcase, needs a migration"
	r.expect(inStderr, wrapped, "renamed")
	r.expect(inStderr, "changing the column kind to (a |\n b) needs a migration", "plain")
	if got := lastCapture(t, r.matcher, inStderr, wrapped, "renamed"); got != "(a | b)" {
		t.Errorf("captured %q", got)
	}
}

func TestPatternsWithNUL(t *testing.T) {
	records := []Record{
		{Slug: "leading", MessagePattern: `\x00torn record here`},
		{Slug: "only", MessagePattern: `\x00\x00\x00\x00\x00ab`},
		{Slug: "raw", MessagePattern: "\x00a raw byte leads this long text\x00and goes on"},
	}
	for _, engine := range []Engine{Go, DefaultEngine()} {
		r := ranker{t, matcherOf(t, engine, records)}
		r.expect(inWarning, "\x00torn record here", "leading")
		r.expect(inWarning, "torn record here", "")
		r.expect(inWarning, "\x00\x00\x00\x00\x00ab", "only")
		r.expect(inWarning, records[2].MessagePattern, "raw")
	}
}
