package annotator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

func TestOversizedEntriesKeepStartAndEnd(t *testing.T) {
	const cause = "TableId `9` does not exist"
	long := strings.Repeat("x", dialect.MaxLine+dialect.MaxEntry)
	for name, text := range map[string]string{
		"line":        errorLine + "start " + long + cause,
		"entry":       errorLine + "start " + strings.Repeat("\n    at a frame that takes up some room", 100_000) + "\n" + cause,
		"module json": `{"level":"Error","ts":1,"message":"start ` + long + cause + `"}`,
	} {
		events := replay(t, Options{}, text+"\n"+warnLine+"next\n")
		if len(events) != 2 {
			t.Fatalf("%s: %d events", name, len(events))
		}
		cut, next := events[0], events[1]
		if !cut.Truncated || cut.Slug != "table" || !strings.HasPrefix(cut.Message, "start") ||
			len(cut.Message) > dialect.MaxEntry {
			t.Errorf("%s: truncated %t, slug %q, %d bytes", name, cut.Truncated, cut.Slug, len(cut.Message))
		}
		if next.Truncated || next.Message != "next" || next.Source.Offset != int64(len(text)+1) {
			t.Errorf("%s: the next is %+v", name, next)
		}
	}
}

func TestHealthyLinesAllocateNothing(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{Workers: 1})
	// The second line nominates a record that is not confirmed.
	lines := infoLine + "all is well\n" + infoLine + "`x` does not exist\n" + `{"level":"Info","ts":1,"message":"hello"}`
	for _, transport := range []string{"file", "journal json", "journal short", "compose", "export"} {
		block := []byte(strings.Repeat(store(transport, "1", lines), 1000))
		run(t, pipeline, func(in *Intake) {
			stream := in.Open(StreamInfo{})
			write := func() { _, _ = stream.Write(block) }
			testing.AllocsPerRun(10, write) // lets the buffers grow
			if n := testing.AllocsPerRun(10, write); n > 10 {
				t.Errorf("%s: %.0f allocations for 3000 lines", transport, n)
			}
		})
	}
}

func TestIdleEndsTheLastEntryButNotHalfALine(t *testing.T) {
	var safe Position
	events := run(t, pipelineOf(t, samples, Options{}), func(in *Intake) {
		stream := in.Open(StreamInfo{})
		feed(stream, "Error: whole\nError: ha", 100)
		stream.Idle()
		safe = stream.Safe()
	})
	if got := messagesOf(events); !slices.Equal(got, []string{"Error: whole"}) || safe.Offset != 13 {
		t.Errorf("got %q, safe at %d", got, safe.Offset)
	}
}

type failingSink struct{ collector }

func (*failingSink) Flush(context.Context) error { return errors.ErrUnsupported }

func TestSyncFailsWithTheSink(t *testing.T) {
	var synced error
	err := pipelineOf(t, samples, Options{}).Run(t.Context(), &failingSink{}, sourceFunc(func(in *Intake) error {
		_, synced = in.Sync()
		return nil
	}))
	if !errors.Is(synced, errors.ErrUnsupported) || !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Sync gave %v and Run %v", synced, err)
	}
}

func TestUndatedEntriesAreJudgedByTheirNeighbours(t *testing.T) {
	day := func(n string) string { return "2026-03-0" + n + "T00:00:00.000000Z  INFO crates/a.rs:1: tick\n" }
	log := day("1") + "Error: before\n" + day("2") + "Error: maybe\n" + day("4") + "Error: within\n" + day("6") + "Error: after\n"
	date := func(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }
	got := messagesOf(replay(t, Options{Since: date(3), Until: date(5)}, log))
	if !slices.Equal(got, []string{"Error: maybe", "Error: within"}) {
		t.Errorf("got %q", got)
	}
}

func TestEventsGetTheirDatabase(t *testing.T) {
	database, client := strings.Repeat("c2", 32), strings.Repeat("ab", 32)
	events := replay(t, Options{}, strings.Join([]string{
		infoLine + "launching module db=" + database + " replica=7 program=" + client,
		infoLine + "launching module db=" + client + " replica=0 program=" + client,
		warnLine + "/data/replicas/7/clog: torn",
		warnLine + "client " + client + " of database " + database + " left",
		warnLine + "/data/replicas/0/clog: client " + client + " left",
	}, "\n"))
	if got := []string{events[0].Database, events[1].Database, events[2].Database}; !slices.Equal(got, []string{database, database, ""}) {
		t.Errorf("got %q", got)
	}
}

func TestUpgradeAdvice(t *testing.T) {
	for _, c := range [][3]string{{"host", "1.9.0", "should help"}, {"host", "1.10.0", "does not help"}, {"host", "", "if you use"}, {"module-rust", "2.0.0", "if you use"}} {
		if got := upgradeAdvice(&patterns.Record{Subsystem: c[0], FixedIn: "1.10.0"}, c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s on %q: %s", c[0], c[1], got)
		}
	}
}

func TestSecretsAreRedactedBeforeCaptures(t *testing.T) {
	pipeline := pipelineOf(t, []patterns.Record{{Slug: "all", MessagePattern: "saw (.+?)"}}, Options{})
	for text, want := range map[string]string{
		"Authentication failed for identity `a`b c` on database x: Invalid token: InvalidToken": "Authentication failed for identity `[redacted]` on database x: Invalid token: InvalidToken",
		"jwt eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln-_ here":                                  "jwt [redacted] here",
		"Authorization: Bearer s3cr3t-value":                                                    "Authorization: Bearer [redacted]",
		"ws://h/subscribe?token=abc&compression=none":                                           "ws://h/subscribe?token=[redacted]&compression=none",
		"postgres://me:hunter2@h:5432/db":                                                       "postgres://me:[redacted]@h:5432/db",
		`Login { password: "two words", API_KEY=k1 }`:                                           `Login { password: "[redacted]", API_KEY=[redacted] }`,
		`{"access_token":"abc"}`:                                                                `{"access_token":"[redacted]"}`,
		"Invalid token: ExpiredSignature at http://h:3000/":                                     "Invalid token: ExpiredSignature at http://h:3000/",
	} {
		if e := replayIn(t, pipeline, warnLine+"saw "+text, 100)[0]; e.Message != "saw "+want || e.Captures[0].Value != want {
			t.Errorf("got %q and %q, want %q", e.Message, e.Captures, want)
		}
	}
}

func TestTemplate(t *testing.T) {
	for message, want := range map[string]string{
		`player "ash \" x" lost 1.5 of 20 coins in /a/b.txt`:      `player "{}" lost {} of {} coins in {}`,
		"can't load {it}: id=ash, offset -7":                      "can't load {{it}}: id={}, offset {}",
		"Error: no\n\nCaused by:\n    gone\n\nStack backtrace:\n": "Error: no\nCaused by:\ngone",
		"Uncaught x\n\tat f (a.ts:1:2)":                           "Uncaught x",
	} {
		if got := string(appendTemplate(nil, message)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzTemplateMatchesItsMessage(f *testing.F) {
	f.Add("player \"ash\" lost 5\n\n  coins {x} a=b")
	f.Fuzz(func(t *testing.T, text string) {
		message := strings.ToValidUTF8("it: "+text, "")
		pattern := patterns.PatternOf(string(appendTemplate(nil, message)))
		catalog, problems := patterns.NewCatalog([]patterns.Record{{Slug: "a", MessagePattern: pattern}})
		index, err := catalog.Compile(patterns.Go)
		if err != nil || problems != nil || index.NewMatcher().MatchText(message, patterns.Context{}) == nil {
			t.Fatalf("%q does not match: %v %v", pattern, err, problems)
		}
	})
}

func TestACriticalContextRaisesItsCause(t *testing.T) {
	context := patterns.Record{Slug: "start", MessagePattern: "the database cannot start: (.+?)", Severity: patterns.Critical, Advice: "specific"}
	e := replayIn(t, pipelineOf(t, append(samples[:1:1], context), Options{}), errorLine+"the database cannot start: TableId `1` does not exist", 100)[0]
	if e.Slug != "table" || e.Severity != patterns.Critical {
		t.Errorf("got %s, %s", e.Slug, e.Severity)
	}
}

type largestBatch struct {
	collector
	size int
}

func (l *largestBatch) Write(_ context.Context, events []Event) error {
	l.size = max(l.size, len(events))
	return nil
}

func TestShortLinesDoNotMakeHugeBatches(t *testing.T) {
	var sink largestBatch
	err := pipelineOf(t, samples, Options{Select: Selector{Emit: All}}).Run(t.Context(), &sink, sourceFunc(func(in *Intake) error {
		feed(in.Open(StreamInfo{}), strings.Repeat("x\n", 50_000), 100_000)
		return nil
	}))
	if err != nil || sink.size == 0 || sink.size > 2048 {
		t.Errorf("%d events at once, %v", sink.size, err)
	}
}
