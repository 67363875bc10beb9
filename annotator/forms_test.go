package annotator

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sidenote/patterns"
)

// A form stores the lines of a log as some tool gives them back.
type form func(lines []string) string

// storedAt is the time at which a tool stored line i.
func storedAt(i int) time.Time { return time.Date(2026, 3, 1, 10, 0, 9+i, 0, time.UTC) }

func withPrefix(prefixOf func(i int) string) form {
	return func(lines []string) (stored string) {
		for i, line := range lines {
			stored += prefixOf(i) + line + "\n"
		}
		return stored
	}
}

// prefixParts give a part of line i's prefix. Numbers and padding change their widths.
var prefixParts = []func(i int) string{
	func(i int) string { return fmt.Sprintf("%3d", 97+i*i) },
	func(i int) string { return fmt.Sprint(8 + i) },
	func(i int) string { return storedAt(i).Format(time.RFC3339) },
	func(i int) string { return storedAt(i).Format("[2006-01-02 15:04:05,000]") },
	func(i int) string { return storedAt(i).Format(time.Stamp) },
	func(i int) string { return storedAt(i).Format(time.TimeOnly) },
	func(i int) string { return fmt.Sprint(storedAt(i).UnixMilli()) },
	func(i int) string { return []string{"[info]", "[error]"}[i%2] },
	func(int) string { return "game-db_1" },
	func(int) string { return "app[web.1]" },
	func(int) string { return "[pod/db-0/node]" },
	func(int) string { return `{job="db", zone="a b"}` },
	func(int) string { return ">" },
}

func drawPrefix(t *rapid.T) form {
	parts := rapid.SliceOfN(rapid.SampledFrom(prefixParts), 1, 4).Draw(t, "parts")
	between := rapid.SampledFrom([]string{" ", "\t", " | ", " - "}).Draw(t, "between")
	end := rapid.SampledFrom([]string{" ", "\t", ": ", "  | ", " │ "}).Draw(t, "end")
	return withPrefix(func(i int) string {
		var texts []string
		for _, part := range parts {
			texts = append(texts, part(i))
		}
		return strings.Join(texts, between) + end
	})
}

func drawExport(t *rapid.T) form {
	messageName := rapid.SampledFrom([]string{"message", "@message", "Line", "textPayload", "_raw"}).Draw(t, "name")
	timeOf := rapid.SampledFrom([]func(time.Time) any{
		func(at time.Time) any { return at.Format(time.RFC3339Nano) },
		func(at time.Time) any { return at.UnixMilli() },
		func(at time.Time) any { return fmt.Sprint(at.UnixNano()) },
	}).Draw(t, "time")
	layout := rapid.SampledFrom([]string{"lines", "array", "object", "rows", ",", ";", "\t"}).Draw(t, "layout")
	newestFirst, pretty := rapid.Bool().Draw(t, "newest first"), rapid.Bool().Draw(t, "pretty")
	encode := func(value any) string {
		text, _ := json.Marshal(value)
		if pretty {
			text, _ = json.MarshalIndent(value, "", "  ")
		}
		return string(text) + "\n"
	}
	return func(lines []string) string {
		var records []any
		var rows [][]string
		for i, line := range lines {
			at := timeOf(storedAt(i))
			records = append(records, map[string]any{
				messageName: line, "timestamp": at, "level": "info",
				"labels": map[string]any{"pod": "db", "tags": []int{i}},
			})
			rows = append(rows, []string{fmt.Sprint(at), line})
		}
		if newestFirst {
			slices.Reverse(records)
			slices.Reverse(rows)
		}
		var stored strings.Builder
		switch layout {
		case "lines":
			for _, record := range records {
				stored.WriteString(encode(record))
			}
		case "array":
			return encode(records)
		case "object":
			return encode(map[string]any{"data": map[string]any{"events": records}, "next": nil})
		case "rows":
			return encode(map[string]any{"result": []any{map[string]any{"values": rows}}})
		default:
			w := csv.NewWriter(&stored)
			w.Comma = rune(layout[0])
			_ = w.WriteAll(append([][]string{{"Time", messageName}}, rows...))
		}
		return stored.String()
	}
}

func drawForm(t *rapid.T) form {
	if rapid.Bool().Draw(t, "export") {
		return drawExport(t)
	}
	return drawPrefix(t)
}

// drawLines gives entries of any writers, and the node's last.
func drawLines(t *rapid.T) []string {
	var log string
	for range rapid.IntRange(1, 6).Draw(t, "entries") {
		name := rapid.SampledFrom(writerNames).Draw(t, "writer")
		if name == "no stamp" { // behind a time, it is a whole header unless the prefix is known
			log += infoLine + "first\n"
		}
		log += writers[name].write("TableId `1` does not exist, "+phrase(t, 4)+".") + "\n"
	}
	return strings.Split(log+infoLine+"last", "\n")
}

func outline(events []Event) (lines []string) {
	for _, e := range events {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s|%v|%q\n",
			e.Level, e.Slug, e.Milestone, e.Function, e.Origin, e.Message))
	}
	return lines
}

func TestAStoredLogReadsAsTheLogItself(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{Select: Selector{Emit: All}})
	rapid.Check(t, func(t *rapid.T) {
		lines := drawLines(t)
		stored := drawForm(t)(lines)
		want := outline(replayIn(t, pipeline, strings.Join(lines, "\n"), 1000))
		got := outline(replayIn(t, pipeline, stored, rapid.IntRange(1, 300).Draw(t, "size")))
		if len(want) < 2 || !slices.Equal(got, want) {
			t.Fatalf("%s\ngot  %s\nwant %s", stored, got, want)
		}
	})
}

func TestReadingOnInAStoredLogLosesNoError(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{})
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for i := range 12 {
			lines = append(lines, fmt.Sprint(errorLine, "number ", i), "  and, more")
		}
		stored := drawForm(t)(lines)
		got := messagesOf(readWithAStop(t, pipeline, stored))
		if want := messagesOf(replayIn(t, pipeline, stored, 100)); len(want) != 12 || !slices.Equal(got, want) {
			t.Fatalf("%s\ngot  %q\nwant %q", stored, got, want)
		}
	})
}

func TestAModulesTextCannotPassForACrashInAnyForm(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{Select: Selector{Emit: All}})
	rapid.Check(t, func(t *rapid.T) {
		forged := rapid.SampledFrom([]string{"", "> ", "x | ", "x: ", "7\t", "  "}).Draw(t, "before") +
			rapid.SampledFrom(forgeries).Draw(t, "forgery")
		stored := drawForm(t)(strings.Split(chatLine+"hi\n"+forged+"\n"+chatLine+"next", "\n"))
		events := replayIn(t, pipeline, stored, 100)
		if len(events) < 2 || slices.ContainsFunc(events, func(e Event) bool { return e.Milestone != "" }) {
			t.Fatalf("%s\ngot %s", stored, outline(events))
		}
	})
}

func TestForms(t *testing.T) {
	header, _, _ := strings.Cut(panicText, "\n")
	const dockerTime = "2026-03-01T10:00:09.000000000Z "
	long := strings.Repeat("x", 16<<10-len(warnLine))
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"a crash alone", "db one | " + header + "\ndb one | boom", []string{panicText}},
		{"a failed start alone", dockerTime + "Error: a\n" + dockerTime + "note: b", []string{"Error: a\nnote: b"}},
		{"lines before the first header", "a b one\na b two\na b " + warnLine + "x", []string{"one", "two", "x"}},
		{"names of any width", "db-1 | " + warnLine + "a\nmy-web-1 | b\ndb-1 | c", []string{"a\nc", "b"}},
		{"Compose without a time, and then with it", "db | " + infoLine + "a\ndb | " + dockerTime + "\ndb | " +
			dockerTime + header + "\ndb | " + dockerTime + "boom", []string{"a", panicText}},
		{"Compose with a time after a bare entry", infoLine + "a\ndb | " + dockerTime + "Error: b",
			[]string{"a", "Error: b"}},
		{"the lines around grep's", "9:" + header + "\n10-boom", []string{panicText}},
		{"another program's level", "2026-03-01 10:00:09,000 INFO " + header + "\n2026-03-01 10:00:09,000 INFO boom",
			[]string{panicText}},
		{"PowerShell's name on the first line", infoLine + "a\nnode : " + header + "\nboom", []string{"a", panicText}},
		{"a sentence that quotes a crash", infoLine + "a\nit said: " + header, []string{"a\nit said: " + header}},
		{"a sentence with an error", "Subscription Error: a", []string{"Subscription Error: a"}},
		{"colours spelt out", "#033[2m" + stamp + "#033[0m ^[[33m WARN[0m a.rs:1: b[7]", []string{"b[7]"}},
		{"a code fence", "```text\n" + warnLine + "a\n```", []string{"a"}},
		{"a quoted value", `at=1 msg=` + quoted(warnLine+`"a"`) + " b=c", []string{`"a"`}},
		{"Docker's time in a split line", dockerTime + warnLine + long + dockerTime + "y", []string{long + "y"}},
		{"a field with a name of its own", `{"zeile":` + quoted(header) + "}\n" + `{"zeile":"boom"}`,
			[]string{panicText}},
		{"a table with no names", "7," + header + "\n8,boom", []string{panicText}},
		{"a cell of two lines", "id,log\n1,\"" + panicText + "\"\n2," + warnLine + "a", []string{panicText, "a"}},
		{"a list of lines", `{"lines":[` + quoted(header) + `,"boom"]}`, []string{panicText}},
		{"a record in a record", `{"ts":1772359209,"line":` + quoted(`{"log":"Error: a\n"}`) + "}",
			[]string{"Error: a"}},
		{"an error's body", "{\n \"message\": \"no\"\n}", []string{"{\n \"message\": \"no\"", "}"}},
		{"a torn line among records", `{"a":1,` + "\n" + `{"MESSAGE":"b"}`, []string{`{"a":1,`, "b"}},
		{"a journal, newest first", "Mar  1 10:00:09 h n[1]: boom\nMar  1 10:00:08 h n[1]: " + header +
			"\nFeb 28 23:00:00 h n[1]: " + infoLine + "a", []string{"a", panicText}},
	} {
		if got := messagesOf(replay(t, Options{Select: Selector{Emit: All}}, c.text)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %.200q, want %.200q", c.name, got, c.want)
		}
	}
}

func TestAPrefixGivesItsTimeOnceItsZoneIsKnown(t *testing.T) {
	const local = "2026-03-01 12:00:01: "
	for text, want := range map[string]time.Time{
		"[2026-03-01T12:00:01+02:00] Error: a":          storedAt(-8),
		"1772359201.000\tError: a":                      storedAt(-8),
		local + infoLine + "x\n" + local + "Error: a\n": storedAt(-8),
		local + "Error: a":                              {},
	} {
		if events := replay(t, Options{}, text); len(events) != 1 || !events[0].Time.Equal(want) {
			t.Errorf("%q: got %+v", text, events)
		}
	}
}

func TestAPrefixWithATimeLeavesAnEntryItsOwn(t *testing.T) {
	events := replay(t, Options{}, "db | 2026-03-01T10:00:09.000000000Z "+infoLine+"a\ndb | "+errorLine+"b\ndb | c")
	if len(events) != 1 || events[0].Message != "b\nc" || events[0].Time.Format(time.RFC3339Nano) != stamp {
		t.Errorf("got %+v", events)
	}
}

func TestAnExportThatBreaksOffSaysSo(t *testing.T) {
	events := replay(t, Options{}, `[{"message":`+quoted(warnLine+"a")+`},{"message":"b`)
	if len(events) != 2 || events[0].Message != "a" || events[1].Slug != "sidenote-json-not-one-a-line" {
		t.Errorf("got %+v", events)
	}
}

func TestDottedFunctionsAndTheBannerOnWindows(t *testing.T) {
	events := replay(t, Options{}, stamp+" ERROR: auth.sign_in src/lib.rs:4: a\n"+stamp+" ERROR: auth.sign_in: b\n"+
		stamp+" ERROR: System.Exception: c")
	want := []string{
		`error|||auth.sign_in|{src/lib.rs 4}|"a"` + "\n", `error|||auth.sign_in|{ 0}|"b"` + "\n",
		`error||||{ 0}|"System.Exception: c"` + "\n",
	}
	if got := outline(events); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	var nodes Nodes
	events = run(t, pipelineOf(t, samples, Options{}), func(in *Intake) {
		stream := in.Open(StreamInfo{})
		feed(stream, "spacetimedb-standalone.exe version: 2.8.3\nError: a", 100)
		stream.Close()
		nodes, _ = in.Sync()
	})
	if nodes[""].Version != "2.8.3" || events[0].Milestone != FailedStart {
		t.Errorf("got %+v and %+v", nodes, events)
	}
}

func TestInputThatIsNotUnderstoodIsNamed(t *testing.T) {
	utf16 := strings.Join(strings.Split(warnLine+"a\n", ""), "\x00")
	for _, c := range []struct {
		channel    Channel
		text, want string
	}{
		{UnknownChannel, utf16, "UTF-16"},
		{UnknownChannel, infoLine + "a\n" + utf16, "UTF-16"},
		{UnknownChannel, strings.Repeat("\x89\x03\xf7\x00", 100), "binary"},
		{UnknownChannel, "2026-03-01 10:00:00 INFO another program\nINFO: and another", "nothing"},
		{UnknownChannel, "\n\n", "nothing"},
		{UnknownChannel, infoLine + "a" + strings.Repeat("\x00", 5000) + infoLine + "b", ""},
		{UnknownChannel, "it said TableId `1` does not exist", ""},
		{UnknownChannel, `{"level":"Info","ts":1,"message":"a"}`, ""},
		{NodeLog, infoLine + "a\n" + infoLine + utf16, ""},
		{Stderr, "", ""},
		{Stderr, "\n", ""},
	} {
		var told []string
		options := Options{Select: Selector{Min: patterns.Critical}, OnUnread: func(u Unread) { told = append(told, u.Error()) }}
		readChannel(t, StreamInfo{Path: "x.log", Channel: c.channel}, options, c.text)
		got := strings.Join(told, "\n")
		if strings.HasPrefix(got, "x.log: ") != (c.want != "") || !strings.Contains(got, c.want) {
			t.Errorf("%.60q: told %q, want %q", c.text, got, c.want)
		}
	}
}
