package annotator

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/frame"
	"sidenote/patterns"
)

// drawStorm gives entries that repeat a few messages, with values that change what matches and what is a secret.
func drawStorm(t *rapid.T) (entries []string) {
	messages := rapid.SliceOfN(rapid.SampledFrom([]string{
		"TableId `%s` does not exist", "view %s not found in module_def", "login failed: token=%s", "os error %s",
		`reducer "%s" runtime error: a`, "Errors occurred:\n%s\n\nTableId `1` does not exist", "Database updated, %s",
	}), 1, 2).Draw(t, "messages")
	values := rapid.SliceOfN(rapid.SampledFrom([]string{
		"28", "29", "4096", "1234", "missing", "x7Kq9Zp2Lm4Vb8Rt1", "password=a", "TableId `2` does not exist", "\xff",
	}), 1, 3).Draw(t, "values")
	module := func(level, function string) func(string) string {
		return func(m string) string {
			return fmt.Sprintf(`{"level":"%s","ts":1,"function":"%s","message":%s}`, level, function, quoted(m))
		}
	}
	headers := rapid.SliceOfN(rapid.SampledFrom([]func(string) string{
		prefix(errorLine), prefix(infoLine), prefix(stamp + "  WARN crates/core/src/lib.rs:3: "),
		prefix(stamp + " ERROR crates/core/src/other.rs:3: "), prefix(stamp + " ERROR crates/core/src/lib.rs:4: "),
		prefix(stamp + " ERROR: crates/core/src/lib.rs:3: "),
		module("Error", "join"), module("Error", "say"), module("Panic", "join"),
	}), 1, 3).Draw(t, "headers")
	for range rapid.IntRange(6, 30).Draw(t, "entries") {
		value := rapid.SampledFrom(values).Draw(t, "value")
		message := fmt.Sprintf(rapid.SampledFrom(messages).Draw(t, "message"), value)
		entries = append(entries, rapid.SampledFrom(headers).Draw(t, "header")(message)+"\n")
	}
	return entries
}

func TestAStormGivesTheEventsOfItsEntriesAlone(t *testing.T) {
	records := append([]patterns.Record{{Slug: "full", MessagePattern: "os error 28"}}, samples...)
	rapid.Check(t, func(t *rapid.T) {
		pipeline := pipelineOf(t, records, rapid.SampledFrom([]Options{
			{}, {Select: Selector{Emit: All}}, {Select: Selector{Emit: Matched}}, {Select: Selector{Mute: []string{"table"}}}, {KeepSecrets: true},
			{Redact: []*regexp.Regexp{regexp.MustCompile(`12\d+`)}},
		}).Draw(t, "options"))
		entries := drawStorm(t)
		var want []Event
		offset := 0
		for _, entry := range entries { // each run has new workers, which remember nothing
			want = append(want, run(t, pipeline, func(in *Intake) {
				stream := in.Open(StreamInfo{Kind: FromFile, Offset: int64(offset)})
				feed(stream, entry, len(entry))
				stream.Close()
			})...)
			offset += len(entry)
		}
		if got := replayIn(t, pipeline, strings.Join(entries, ""), offset); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
	})
}

// A transcript keeps nothing of its events.
type transcript struct{ strings.Builder }

func (s *transcript) Write(_ context.Context, events []Event) error {
	for _, e := range events {
		e.Record, e.Matched = nil, nil // their addresses
		fmt.Fprintf(&s.Builder, "%+v\n", e)
	}
	return nil
}

func (*transcript) Flush(context.Context) error { return nil }

type both struct {
	*transcript
	clones *collector
}

func (b both) Write(ctx context.Context, events []Event) error {
	return cmp.Or(b.transcript.Write(ctx, events), b.clones.Write(ctx, events))
}

// The pipeline wipes an event's memory after each write.
func TestACloneOutlastsItsWrite(t *testing.T) {
	records := append([]patterns.Record{{
		Slug: "errno", ErrorMessage: "os error {n}", MessagePattern: "os error (.+?)",
		Documentation: "It was {{n}}.", Solutions: []string{"Look {{n}} up."},
	}}, samples...)
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SampledFrom([]Options{
			{}, {Select: Selector{Emit: All}}, {Tracker: new(collector), Select: Selector{Mute: []string{"table"}}}, {Since: time.Unix(0, 1)},
		}).Draw(t, "options")
		options.Workers = rapid.IntRange(1, 3).Draw(t, "workers")
		log := strings.Repeat(panicText+"\n"+strings.Join(drawStorm(t), ""), 3)
		size := rapid.IntRange(50, 1000).Draw(t, "size") // each read is a job, and few jobs take turns
		var duringWrite, afterRun transcript
		var clones collector
		err := pipelineOf(t, records, options).Run(context.Background(), both{&duringWrite, &clones},
			sourceFunc(func(in *Intake) error {
				stream := in.Open(StreamInfo{Kind: FromFile})
				feed(stream, log, size)
				stream.Close()
				return nil
			}))
		if err != nil || len(clones) == 0 {
			t.Fatal("no events:", err)
		}
		_ = afterRun.Write(context.Background(), clones)
		if got, want := afterRun.String(), duringWrite.String(); got != want {
			t.Fatalf("got\n%swant\n%s", got, want)
		}
	})
}

func TestWithoutAWindowNoTimeIsTooEarly(t *testing.T) {
	log := "0000-01-01T00:00:00.000000Z ERROR a.rs:1: first\n" + panicText + "\n"
	if events := replay(t, Options{}, log); len(events) != 2 || events[0].Message != "first" {
		t.Errorf("got %q", messagesOf(events))
	}
}

func TestOnlyRepeatsAreRemembered(t *testing.T) {
	w := worker{options: new(Options)}
	w.annotate(new(job), pipelineOf(t, samples, Options{}).index.Load())
	// tell reports whether a message is known after so many times. Only a known one is not judged in the job's memory.
	tell := func(message string, times int) (known bool) {
		var e Event
		for range times + 1 {
			r := entry{framed: &framed{Entry: frame.Entry{Kind: dialect.Node, Level: LevelError}}}
			r.parsed.Message, e = message, Event{}
			w.judgeOnce(&e, &r, fact{})
		}
		w.job.reset()
		return e.Message == message
	}
	if tell("once", 1) || tell(strings.Repeat("long", maxRememberedBytes), 2) {
		t.Error("it remembers what it should not")
	}
	for i := range 3 * maxRemembered {
		if !tell(fmt.Sprint(i), 2) {
			t.Fatalf("repeat %d is forgotten", i)
		}
	}
}

func TestAfterIsTheLastTimeAmongHealthyEntriesToo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log string
		for i := range rapid.IntRange(1, 20).Draw(t, "entries") {
			timed := fmt.Sprintf("2026-03-01T10:00:%02d.000000Z", i)
			log += rapid.SampledFrom([]string{timed + "  INFO a.rs:1: a", timed + " ERROR a.rs:1: b", panicText,
				"2026-13-01T10:00:00.000000Z  INFO a.rs:1: no such date"}).Draw(t, "entry") + "\n"
		}
		times := func(emit Emit) (after []string) {
			pipeline := pipelineOf(t, samples, Options{Select: Selector{Emit: emit}, Tracker: new(collector)})
			for _, e := range replayIn(t, pipeline, log, rapid.IntRange(1, 500).Draw(t, "size")) {
				if e.Severity != 0 {
					after = append(after, e.After.String())
				}
			}
			return after
		}
		if got, want := times(Problems), times(All); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}
