package annotator

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/patterns"
)

func quoted(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

// A writer logs a message, and says what must be read from the entry.
type writer struct {
	write         func(message string) string
	level         Level
	timed         bool
	origin        Origin
	function      string
	before, after string // what the event's message has around the error
}

func prefix(header string) func(string) string {
	return func(message string) string { return header + message }
}

var lib = Origin{"crates/core/src/lib.rs", 3}

var writers = map[string]writer{
	"node": {write: prefix(errorLine), level: LevelError, timed: true, origin: lib},
	"spans": {write: prefix(stamp + "  INFO try_init:durability::local::actor: /build/x y/crates/core/src/lib.rs:3: "),
		level: LevelInfo, timed: true, origin: lib},
	"windows": {write: prefix(stamp + `  WARN D:\a\crates\core\src\lib.rs:3: `), level: LevelWarn, timed: true,
		origin: lib},
	"no stamp": {write: prefix("ERROR crates/core/src/lib.rs:3: "), level: LevelError, origin: lib},
	"colour": {level: LevelError, timed: true, origin: lib, write: func(m string) string {
		return "\x1b[2m" + stamp + "\x1b[0m \x1b[31mERROR\x1b[0m " +
			"\x1b[2mcrates/core/src/lib.rs\x1b[0m\x1b[2m:\x1b[0m\x1b[2m3\x1b[0m\x1b[2m:\x1b[0m " +
			m[:9] + "\x1b[3m" + m[9:] + "\x1b[0m    "
	}},
	"module json": {level: LevelError, timed: true, function: "join", after: "\n\"é\"", write: func(m string) string {
		return `{"level":"Error","ts":1772359200123456,"target":"__spacetimedb__","filename":"__spacetimedb__",` +
			`"function":"join","message":` + strings.ReplaceAll(quoted(m+"\n\"é\""), "d", `\u0064`) + "}"
	}},
	"module json, reformatted": {level: LevelPanic, timed: true, origin: Origin{"src/lib.rs", 4},
		write: func(m string) string {
			return `{"filename": "src/lib.rs", "level": "Panic", "line_number": "4", "message": ` + quoted(m) +
				`, "ts": 1772359200123456.0}`
		}},
	"module text": {level: LevelPanic, timed: true, origin: Origin{"src/lib.rs", 40}, function: "join",
		after: "\n    in game::join",
		write: func(m string) string { return stamp + " PANIC: join src/lib.rs:40: " + m + "\n    in game::join" }},
	"module text, returned": {write: prefix(stamp + " ERROR: join: "), level: LevelError, timed: true,
		function: "join"},
	"module text, 1.0": {write: prefix(stamp + " ERROR: : "), level: LevelError, timed: true},
	"panic": {level: LevelPanic, origin: lib, before: "thread 'main' (7) panicked at /b/crates/core/src/lib.rs:3:9:\n",
		after: "\nstack backtrace:\n   0: unwind",
		write: func(m string) string {
			return "\nthread 'main' (7) panicked at /b/crates/core/src/lib.rs:3:9:\n" + m +
				"\nstack backtrace:\n   0: unwind"
		}},
	"failure": {write: prefix("Error: no start\nCaused by:\n    "), level: LevelError,
		before: "Error: no start\nCaused by:\n    "},
}

// A transport stores one line of a writer. Some split it in two.
var transports = map[string]func(lane, line string) string{
	"file": func(_, line string) string { return line + "\n" },
	"crlf": func(_, line string) string { return line + "\r\n" },
	"journal short": func(lane, line string) string {
		return "Mar  1 10:00:09 node1 spacetime[" + lane + "]: " + line + "\n"
	},
	"journal iso": func(lane, line string) string {
		return "2026-03-01T11:00:09+0100 node1 spacetime[" + lane + "]: " + line + "\n"
	},
	"journal full": func(lane, line string) string {
		return "Sun 2026-03-01 10:00:09 UTC node1 spacetime[" + lane + "]: " + line + "\n"
	},
	"kubectl": func(lane, line string) string {
		return "[pod/db-" + lane + "/node] 2026-03-01T10:00:09.000000000Z " + line + "\n"
	},
	"journal json": func(lane, line string) string {
		message := quoted(line)
		if strings.Contains(line, "\x1b") {
			message = strings.ReplaceAll(fmt.Sprintf("%d", []byte(line)), " ", ",")
		}
		return `{"MESSAGE":` + message + `,"_STREAM_ID":"` + lane +
			`","__CURSOR":"s=1","PRIORITY":"6","__REALTIME_TIMESTAMP":"1772359209000000"}` + "\n"
	},
	"journal export": func(lane, line string) string {
		message := "MESSAGE=" + line
		if strings.Contains(line, "\x1b") {
			message = "MESSAGE\n" + string(binary.LittleEndian.AppendUint64(nil, uint64(len(line)))) + line
		}
		return "__CURSOR=s=1\n__REALTIME_TIMESTAMP=1772359209000000\n" + message + "\n_STREAM_ID=" + lane + "\n\n"
	},
	"docker": func(lane, line string) string {
		tail := `,"stream":"` + streamNames[lane] + `","time":"2026-03-01T10:00:09Z"}` + "\n"
		at := strings.IndexByte(line, ' ') + 1
		return `{"log":` + quoted(line[:at]) + tail + `{"log":` + quoted(line[at:]+"\n") + tail
	},
	"cri": func(lane, line string) string {
		head, at := "2026-03-01T10:00:09.000000000Z "+streamNames[lane], strings.IndexByte(line, ' ')+1
		return head + " P " + line[:at] + "\n" + head + " F " + line[at:] + "\n"
	},
	"compose": func(lane, line string) string { return "\x1b[2K\x1b[36mdb-" + lane + "  | \x1b[0m" + line + "\n" },
	"export": func(lane, line string) string {
		return `{"level":"info","message":` + quoted(line) + `,"pod":"db-` + lane + `","time":1772359209000}` + "\n"
	},
	"compose, timed": func(lane, line string) string {
		return "db" + lane + " | 2026-03-01T10:00:09.000000000Z " + line + "\n"
	},
}

var (
	streamNames    = map[string]string{"1": "stdout", "2": "stderr"}
	transportNames = slices.Sorted(maps.Keys(transports))
	writerNames    = slices.Sorted(maps.Keys(writers))
)

func store(transport, lane, text string) (stored string) {
	for line := range strings.SplitSeq(text, "\n") {
		stored += transports[transport](lane, line)
	}
	return stored
}

func TestEveryRecordInEveryDialect(t *testing.T) {
	pipeline := pipelineOf(t, samples, Options{})
	own, _ := time.Parse(time.RFC3339, stamp)
	for _, transport := range transportNames {
		for name, w := range writers {
			for i, c := range []struct {
				message  string
				captures Captures
			}{
				{"TableId `4097` does not exist", Captures{{"table_id", "4097"}}},
				{"view shop not found in module_def", Captures{{"1", "shop"}}},
				{"Schedule target table is registered more than once in this schema.", nil},
			} {
				events := replayIn(t, pipeline, store(transport, "1", infoLine+"before\n"+w.write(c.message)), 50)
				want := time.Time{}
				if w.timed {
					want = own
				} else if !slices.Contains([]string{"file", "crlf", "journal short", "compose"}, transport) {
					want = own.Truncate(time.Second).Add(9 * time.Second)
				}
				if len(events) != 1 {
					t.Fatalf("%s in %s: %q", name, transport, messagesOf(events))
				}
				if e := events[0]; e.Slug != samples[i].Slug || e.Fix != samples[i].Solutions[0] ||
					!slices.Equal(e.Captures, c.captures) ||
					e.Message != w.before+c.message+w.after || e.Level != w.level || !e.Time.Equal(want) ||
					e.Origin != w.origin || e.Function != w.function {
					t.Fatalf("%s in %s: %+v", name, transport, e)
				}
			}
		}
	}
}

func TestInterleavedWritersStayApart(t *testing.T) {
	for _, transport := range slices.DeleteFunc(slices.Clone(transportNames),
		func(s string) bool { return s == "file" || s == "crlf" }) {
		text := store(transport, "2", "Error: first") + store(transport, "1", warnLine+"other") +
			store(transport, "2", "Caused by:") + store(transport, "1", "more")
		if got := messagesOf(replay(t, Options{}, text)); !slices.Equal(got,
			[]string{"Error: first\nCaused by:", "other\nmore"}) {
			t.Errorf("%s: %q", transport, got)
		}
	}
}

func TestEntryBoundaries(t *testing.T) {
	const trap = `reducer "a" runtime error: wasm backtrace:`
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"plain lines are entries", "one\n  indented\n\nCaused by:\n  x\ntwo",
			[]string{"one\n  indented\n\nCaused by:\n  x", "two"}},
		{"but a list holds its errors", "Errors occurred:\none\n\ntwo", []string{"Errors occurred:\none\n\ntwo"}},
		{"frames join their trap", infoLine + trap + "\n  0: f\n" + infoLine + "  Frame #0: f",
			[]string{trap + "\n  0: f\n  Frame #0: f"}},
		{"and no other entry", infoLine + "x\n" + infoLine + "  Frame #0: f", []string{"x", "  Frame #0: f"}},
		{"an error after a prompt", "Use 3001? [y/N] Error: taken", []string{"Use 3001? [y/N]", "Error: taken"}},
		{"V8's last words", infoLine + "x\n<--- Last few GCs --->\n#\n# Fatal JavaScript out of memory",
			[]string{"x", "<--- Last few GCs --->\n#\n# Fatal JavaScript out of memory"}},
		{"the banner", infoLine + "x\n┌──┐\n│  │\n└──┘\nspacetimedb-standalone version: 2.8.3",
			[]string{"x", "┌──┐\n│  │\n└──┘", "spacetimedb-standalone version: 2.8.3"}},
		{"systemd among the node's lines", infoLine + "x\nspacetimedb.service: Failed",
			[]string{"x", "spacetimedb.service: Failed"}},
		{"a table is no Compose log", "Error: x\nname | level\n2 | y", []string{"Error: x\nname | level\n2 | y"}},
		{"a named container", "db  | " + warnLine + "x\ndb  | y", []string{"x\ny"}},
		{"a hole ends a line", infoLine + "torn" + strings.Repeat("\x00", 200_000) + warnLine + "x",
			[]string{"torn", "x"}},
		{"bare returns end lines", infoLine + "a\rb\r" + warnLine + "c\r", []string{"a\nb", "c"}},
		{"but not within a message", warnLine + "a\rb", []string{"a\rb"}},
		{"no-break spaces from a web page", strings.ReplaceAll(warnLine+"a b", " ", "\u00a0"), []string{"a b"}},
		{"bare returns between records", `{"MESSAGE":"a"}` + "\r" + `{"MESSAGE":"b"}`, []string{"a", "b"}},
		{"an indented paste", "\t" + infoLine + "a\n\tError: b\n\t  c\n  " + `{"level":"Warn","message":"d"}`,
			[]string{"a", "Error: b\n  c", "d"}},
		{"invalid UTF-8", warnLine + "a\xffb", []string{"a\ufffdb"}},
		{"a torn record is kept", `{"level":"Error","ts":1,"mess`, []string{`{"level":"Error","ts":1,"mess`}},
		{"our own journal records", `{"MESSAGE":"Error: x","SYSLOG_IDENTIFIER":"sidenote"}`, []string{}},
	} {
		if got := messagesOf(replay(t, Options{Select: Selector{Emit: All}}, c.text)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestSeverity(t *testing.T) {
	const twice = "Schedule target table is registered more than once in this schema."
	for text, want := range map[string]patterns.Severity{
		warnLine + "unknown":  patterns.Warning,
		errorLine + "unknown": patterns.Error,
		errorLine + twice:     patterns.Warning,
		infoLine + twice:      patterns.Warning,
		twice:                 patterns.Warning,
		"Error: " + twice:     patterns.Warning, // as the CLI writes it
		"spacetimedb-standalone version: 2.8.3\nError: " + twice:                             patterns.Critical,
		"thread 'main' panicked at a.rs:1:1:\n" + twice:                                      patterns.Critical,
		`{"MESSAGE":"Failed to start","PRIORITY":"3","UNIT":"spacetimedb.service"}`:          patterns.Error,
		"thread 'main' panicked at crates/cli/src/a.rs:1:1:\n" + twice:                       patterns.Warning,
		"{\n\t\"MESSAGE\" : \"torn\n}":                                                       patterns.Warning,
		"db-1 | " + infoLine + "up\ndb-1 | Error: x":                                         patterns.Critical,
		"db-1 | " + infoLine + "up\nweb-1 | Error: x":                                        patterns.Error,
		store("docker", "1", infoLine+"up") + store("docker", "2", "Error: x"):               patterns.Critical,
		`{"MESSAGE":null,"__CURSOR":"s=1"}`:                                                  patterns.Warning,
		infoLine + `sql="SELECT '\" ` + twice + `'"`:                                         0,
		infoLine + "rejected, executing: `SELECT '" + twice + "'`":                           0,
		infoLine + "  Frame #1: " + twice:                                                    0,
		stamp + "  INFO: chat src/lib.rs:1: " + twice:                                        0,
		`{"level":"Info","ts":1,"message":"` + twice + `\nError: x"}`:                        0,
		`{"message":"` + twice + `","source":{"kind":"file"},"id":"1","severity":"warning"}`: 0,
	} {
		events, got := replay(t, Options{}, text), patterns.Severity(0)
		if len(events) > 0 {
			got = events[0].Severity
		}
		if got != want || len(events) > 1 {
			t.Errorf("%q: got %d events, %q, want %q", text, len(events), got, want)
		}
	}
}
