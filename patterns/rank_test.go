package patterns

import (
	"strings"
	"testing"
)

func builtinRecord(slug, message string, change ...func(*Record)) Record {
	r := Record{Slug: slug, ErrorMessage: message, MessagePattern: PatternOf(message), Builtin: true}
	for _, apply := range change {
		apply(&r)
	}
	return r
}

func role(role Role) func(*Record) { return func(r *Record) { r.Role = role } }
func own(r *Record)                { r.Builtin = false }

func matcherOf(t testing.TB, engine Engine, records []Record) *Matcher {
	t.Helper()
	catalog, problems := NewCatalog(records)
	index, err := catalog.Compile(engine)
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	return index.NewMatcher()
}

func TestRanking(t *testing.T) {
	in := func(file string) func(*Record) { return func(r *Record) { r.FilePath = file } }
	matcher := matcherOf(t, DefaultEngine(), []Record{
		builtinRecord("wrap", "a very long label that wraps anything: {e}", role(Wrapper)),
		builtinRecord("relay", "internal error: {e}", role(Wrapper), func(r *Record) { r.Generic = new(true) }),
		builtinRecord("list", "Errors occurred:\n{errors}", role(Wrapper)),
		builtinRecord("open", "could not open the segment: {e}"),
		builtinRecord("disk", "there is no space on the disk"),
		builtinRecord("denied", "permission to write was denied"),
		builtinRecord("both", "could not open the segment: permission to write was denied"),
		builtinRecord("left", "the client went away abruptly: {e}", role(Final)),
		builtinRecord("table", "there is no table named `{table}`"),
		builtinRecord("full", "Table is full", in("crates/table.rs")),
		builtinRecord("scope", "{name} is not in scope for this query"),
		builtinRecord("here", "one message stands in two files", in("crates/a.rs")),
		builtinRecord("there", "one message stands in two files", in("crates/b.rs")),
		builtinRecord("node-bug", "unwrapped a value of nothing", func(r *Record) { r.Only = OutsideModule }),
		builtinRecord("module-bug", "unwrapped a value of nothing", func(r *Record) { r.Only = InModule }),
		builtinRecord("expect", "the queue should never be empty", func(r *Record) { r.ErrorType = "panic" }),
		builtinRecord("mine", "name taken", own),
		builtinRecord("my-tie", "a tie between two equal records", own),
		builtinRecord("tie", "a tie between two equal records"),
	})
	node, routine, module := Context{Logged: true}, Context{Logged: true, Routine: true}, Context{Logged: true, Module: true}
	for _, c := range []struct {
		name, text string
		context    Context
		want       string // slugs in order, with ? for doubt, and the first one's captures
	}{
		{"the cause beats its wrapper", "a very long label that wraps anything: Table is full", node, "full wrap?"},
		{"a wrapper alone is doubtful", "a very long label that wraps anything: who knows", node, "wrap? who knows"},
		{"a chain ends with its cause", "could not open the segment: x\nCaused by:\n  there is no space on the disk", node, "disk open"},
		{"more fixed text wins the same words", "could not open the segment: permission to write was denied", node, "both"},
		{"a final record beats its detail", "the client went away abruptly: there is no space on the disk", node, "left disk there is no space on the disk"},
		{"and hides common words in it", "the client went away abruptly: Table is full", node, "left Table is full"},
		{"but not a user's record", "the client went away abruptly: name taken", node, "mine left"},
		{"a quoted value is no cause", "there is no table named `there is no space on the disk`", node, "table there is no space on the disk"},
		{"a list's first error leads", "Errors occurred:\nthere is no table named `a`\n\nthere is no table named `b`", node, "table table list? a"},
		{"a leading capture starts after the wrapper", "a very long label that wraps anything: my x is not in scope for this query", node, "scope wrap? my x"},
		{"and after stderr's label", "Error: x is not in scope for this query", Context{}, "scope x"},
		{"common words alone are doubtful", "Table is full", Context{}, "full?"},
		{"also behind a wrapper of anyone's text", "internal error: Table is full", node, "full? relay?"},
		{"but not as the node's whole warning", "Table is full", node, "full"},
		{"in a healthy line they are nothing", "Table is full", routine, ""},
		{"unless it is theirs", "Table is full", Context{Logged: true, Routine: true, File: "crates/table.rs"}, "full"},
		{"within a sentence they are nothing", "the poker Table is full of players", node, ""},
		{"in a module they are the game's", "Table is full", module, ""},
		{"where a user's record may match", "name taken", module, "mine"},
		{"a panic's words are common outside a panic", "checking that the queue should never be empty", routine, ""},
		{"the logged file breaks a tie", "one message stands in two files", Context{File: "crates/a.rs"}, "here"},
		{"else the later record does", "one message stands in two files", node, "there"},
		{"a user's record wins a tie", "a tie between two equal records", node, "my-tie"},
		{"a panic in the node", "unwrapped a value of nothing", Context{}, "node-bug"},
		{"and in a module", "unwrapped a value of nothing", Context{Module: true}, "module-bug"},
	} {
		var got []string
		matches := matcher.MatchText(c.text, c.context)
		for _, m := range matches {
			got = append(got, m.Record.Slug+map[bool]string{true: "?"}[m.Doubtful])
		}
		if len(matches) > 0 {
			for _, span := range matches[0].Captures {
				got = append(got, c.text[span.Start:span.End])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCaptureNames(t *testing.T) {
	for _, c := range [][3]string{
		{"no {table} in {:?} at {row:>5}", `no (.+?) in (.+?) at (.+?)`, "table 2 row"},
		{"no ${this.item} in {{braces}} {a}{b}", `no (.+?) in \{braces\} (.+?)`, "item a"},
		{"{x} and {x}", `(.+?) and (.+?)`, "x 2"},
		{"", `took (?P<ms>\d+) of (\w+)`, "ms 2"},
	} {
		r, err := newRule(&Record{ErrorMessage: c[0], MessagePattern: c[1]}, 0)
		if got := strings.Join(r.names, " "); err != nil || got != c[2] {
			t.Errorf("%s: got %q, %v, want %q", c[1], got, err, c[2])
		}
	}
}

func TestQuoteKeepsValuesOutOfCommands(t *testing.T) {
	value := func(name string) string {
		return map[string]string{"t": "a`b\n; rm", "long": strings.Repeat("é", 100)}[name]
	}
	for advice, want := range map[string]string{
		"Table `{{t}}` or {{t}}":        "Table `a'b ; rm` or a'b ; rm",
		"Run `drop {{t}}` on `{{t}}`":   "Run `drop <t>` on `a'b ; rm`",
		"Run `{{t}} --all` {{missing}}": "Run `<t> --all` <missing>",
		"Use `f({{ a: 1 }})` {{long}}":  "Use `f({{ a: 1 }})` " + strings.Repeat("é", 80) + "…",
	} {
		if got := Quote(advice, value); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	catalog, _ := NewCatalog([]Record{
		{Slug: "sound", MessagePattern: "a perfectly sound message (.+?)", Examples: []string{"a perfectly sound message here"}, CounterExamples: []string{"other"}},
		{Slug: "shadowed", MessagePattern: "the very same long message"},
		{Slug: "twin", MessagePattern: "the very same long message"},
		{Slug: "weak", MessagePattern: "(.+?) failed"},
		{Slug: "examples", MessagePattern: `an example that goes wrong \d`, Examples: []string{"nothing"}, CounterExamples: []string{"an example that goes wrong 1"}},
		{Slug: "quoting", MessagePattern: "a quoting record with (?P<x>.+)", Solutions: []string{"`{{x}}`, {{y}}", "`rm {{x}}`"}},
	})
	problems, err := catalog.Check(Go)
	want := []string{"shadowed: shadowed", "twin: duplicate", "weak: weak", "examples: its example", "examples: it ranks first", "{{y}}", "{{x}}"}
	if err != nil || len(problems) != len(want) {
		t.Fatal(problems, err)
	}
	for i, p := range problems {
		if !strings.Contains(p.String(), want[i]) || p.Warning != (i == 0 || i == 2) {
			t.Errorf("got %s (warning: %t), want %s", p, p.Warning, want[i])
		}
	}
}
