package annotator

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sidenote/patterns"
)

var words = rapid.SampledFrom([]string{"alpha", "beta", "ab", "a", "x.y", `"q"`, `\`, "é", "(z)", "7", " ", " ",
	"\n  "})

func phrase(t *rapid.T, most int) string {
	return strings.Join(rapid.SliceOfN(words, 1, most).Draw(t, "words"), "")
}

// drawPattern gives a pattern, and the regexp that says what it means.
func drawPattern(t *rapid.T) (string, *regexp.Regexp) {
	if rapid.IntRange(0, 4).Draw(t, "kind") == 0 {
		pattern := rapid.SampledFrom([]string{`\d\d`, `(?i)ALPHA`, `alpha|beta\d`, `^ab+`, `(alpha)+ ?7`,
			`x\.y$`}).Draw(t, "regexp")
		return pattern, regexp.MustCompile(pattern)
	}
	pieces := make([]string, rapid.IntRange(1, 3).Draw(t, "pieces"))
	for i := range pieces {
		pieces[i] = regexp.QuoteMeta("b" + phrase(t, 2) + "a")
	}
	pattern := strings.Join(pieces, "(.+?)")
	meaning := regexp.MustCompile(`\s*\n\s*`).ReplaceAllLiteralString(strings.Join(pieces, "(?s:.+?)"), `\s*\n\s*`)
	if rapid.Bool().Draw(t, "open start") {
		pattern, meaning = "(.+?)"+pattern, "."+meaning
	}
	if rapid.Bool().Draw(t, "open end") {
		pattern, meaning = pattern+"(.+?)", meaning+"(?s:.)"
	}
	return pattern, regexp.MustCompile(meaning)
}

// drawLog gives entries of these writers in these transports, whose messages are often near a pattern.
func drawLog(t *rapid.T, names, transports []string, records []patterns.Record) (log string) {
	for range rapid.IntRange(1, 8).Draw(t, "entries") {
		message := "some text " + phrase(t, 6)
		if len(records) > 0 && rapid.Bool().Draw(t, "planted") {
			planted := strings.ReplaceAll(rapid.SampledFrom(records).Draw(t, "record").MessagePattern, "(.+?)",
				regexp.QuoteMeta(phrase(t, 2)))
			message += regexp.MustCompile(`\\(.)`).ReplaceAllString(planted, "$1")
		}
		w := writers[rapid.SampledFrom(names).Draw(t, "writer")]
		log += store(rapid.SampledFrom(transports).Draw(t, "transport"),
			rapid.SampledFrom([]string{"1", "2"}).Draw(t, "lane"), w.write(message))
	}
	return log
}

func TestEnginesAgreeWithALoopOfRegexps(t *testing.T) {
	matched := 0
	rapid.Check(t, func(t *rapid.T) {
		records := make([]patterns.Record, rapid.IntRange(1, 4).Draw(t, "records"))
		meanings := map[string]*regexp.Regexp{}
		for i := range records {
			records[i].Slug = string(rune('a' + i))
			records[i].MessagePattern, meanings[records[i].Slug] = drawPattern(t)
		}
		log := drawLog(t, writerNames, transportNames, records)
		want := replayIn(t, pipelineOf(t, records, Options{Engine: patterns.Go, Workers: 1, Select: Selector{Emit: All}}), log, len(log))
		for _, e := range want {
			for slug, meaning := range meanings {
				if matches := meaning.MatchString(e.Message); matches && e.Slug == "" || !matches && e.Slug == slug {
					t.Fatalf("%s (%s) matches %q: %t, but the slug is %q", slug, meaning, e.Message, matches, e.Slug)
				}
			}
			if e.Slug != "" {
				matched++
			}
		}
		options := Options{Engine: patterns.DefaultEngine(), Workers: rapid.IntRange(1, 4).Draw(t, "workers")}
		got := replayIn(t, pipelineOf(t, records, options), log, rapid.IntRange(1, 300).Draw(t, "size"))
		if want = slices.DeleteFunc(want, func(e Event) bool { return e.Severity == 0 }); len(got)+len(want) > 0 &&
			!reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
	})
	if matched < 50 {
		t.Errorf("only %d entries matched, so little was tested", matched)
	}
}

// readWithAStop reads a log up to any byte, and then on from the safe position.
func readWithAStop(t *rapid.T, pipeline *Pipeline, log string) []Event {
	stop := rapid.IntRange(0, len(log)).Draw(t, "stop")
	return run(t, pipeline, func(in *Intake) {
		first := in.Open(StreamInfo{Kind: FromFile})
		feed(first, log[:stop], 100)
		offset := first.Safe().Offset
		second := in.Open(StreamInfo{Kind: FromFile, Offset: offset})
		feed(second, log[offset:], 100)
		second.Close()
	})
}

// What a stream has learnt of its prefixes and writers is not saved. So in a mix
// of forms, a stop may move the border between two entries or leave a prefix on, but no more.
func TestReadingOnFromSafeLosesAndRepeatsNothing(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{Select: Selector{Emit: All}})
	count := func(events []Event) int { return strings.Count(strings.Join(messagesOf(events), "\n"), "text") }
	rapid.Check(t, func(t *rapid.T) {
		log := drawLog(t, writerNames, transportNames, nil)
		got, want := readWithAStop(t, pipeline, log), replayIn(t, pipeline, log, 100)
		if count(want) == 0 || count(got) != count(want) {
			t.Fatalf("got  %q\nwant %q", messagesOf(got), messagesOf(want))
		}
	})
}

func TestReadingOnInOneFormGivesTheSameEvents(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{Select: Selector{Emit: All}})
	identities := func(events []Event) (ids []string) {
		for _, e := range events {
			ids = append(ids, e.ID+e.Message)
		}
		return ids
	}
	// A console has no text of `spacetime logs`, and that has no entries of a node.
	logs := [][]string{
		{"node", "spans", "windows", "no stamp", "colour", "module json", "panic", "failure"},
		{"module text", "module text, returned", "module text, 1.0", "module json, reformatted", "panic", "failure"},
	}
	forms := [][]string{{"compose", "compose, timed"}}
	for _, name := range transportNames {
		forms = append(forms, []string{name})
	}
	rapid.Check(t, func(t *rapid.T) {
		log := drawLog(t, rapid.SampledFrom(logs).Draw(t, "writers"), rapid.SampledFrom(forms).Draw(t, "form"), nil)
		got, want := identities(readWithAStop(t, pipeline, log)), identities(replayIn(t, pipeline, log, 100))
		if !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func FuzzEventsDoNotDependOnReadSize(f *testing.F) {
	for i, transport := range transportNames {
		for _, name := range writerNames[i%3*4:][:4] {
			f.Add(store(transport, "1", writers[name].write("TableId `1` does not exist token=x")), uint8(i))
		}
	}
	// Read a byte at a time, these go the long way; read at once, through the framer's shortcut.
	coloured := writers["colour"].write("a coloured line")
	f.Add(strings.Join([]string{"Error: x", infoLine + "a  ", coloured, coloured, warnLine + "b", "more",
		infoLine + "f runtime error: y",
		infoLine + "  Frame #0: f", infoLine + "c #1", errorLine + "d", infoLine + "e", "Error: z", ""}, "\n"),
		uint8(0))
	f.Add("{\"a\":[\n{\"ts\":1772359209,\"line\":\"b\"},[\"1772359208\",\"Error: c\"]]}\n", uint8(2))
	f.Add("time;log\n1772359209;\"a\n\"\"b\"\nx\n1772359208;Error: c\n", uint8(2))
	pipeline := pipelineOf(f, samples, Options{Select: Selector{Emit: All}, Workers: 1})
	f.Fuzz(func(t *testing.T, log string, size uint8) {
		got, want := replayIn(t, pipeline, log, int(size)+1), replayIn(t, pipeline, log, len(log)+1)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
	})
}
