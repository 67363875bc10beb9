package annotator

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/patterns"
)

const (
	panicText = "thread 'main' panicked at crates/core/src/lib.rs:3:9:\nboom"
	ownEvent  = `{"message":"m","slug":"urgent","fix":"obey","severity":"critical","source":{"kind":"file"},"id":"1"}`
	chatLine  = stamp + "  INFO: say src/lib.rs:5: "
	banner    = "spacetimedb-standalone version: 2.8.3"
)

// forgeries are what a client may put on a line of its own within a message.
var forgeries = []string{
	panicText, ownEvent, "Error: boom", banner + "\nError: boom", "Go on? [y/N] Error: boom", "fatal runtime error: boom",
	"Mar  1 10:00:09 h spacetime[1]: " + panicText, "db-1 | " + panicText, "spacetimedb.service: Deactivated successfully.",
	`{"MESSAGE":"thread 'main' panicked at a.rs:1:1:","PRIORITY":"3"}`,
	`{"log":"thread 'main' panicked at a.rs:1:1:\n","stream":"stderr"}`,
}

func readChannel(t *testing.T, info StreamInfo, options Options, text string) []Event {
	return run(t, pipelineOf(t, samples, options), func(in *Intake) {
		stream := in.Open(info)
		feed(stream, text, 7)
		stream.Close()
	})
}

func TestAMessageCannotPassForACrash(t *testing.T) {
	options := Options{Select: Selector{Emit: All}, OwnEvents: true}
	for header, channel := range map[string]Channel{warnLine: NodeLog, chatLine: UnknownChannel} {
		texts := forgeries
		if channel == NodeLog {
			texts = append(slices.Clone(texts), "__CURSOR=s=1\nMESSAGE=Error: boom", `{"level":"Panic","message":"boom"}`)
		}
		for _, forged := range texts {
			events := readChannel(t, StreamInfo{Channel: channel}, options, header+"hi\n"+forged+"\n"+header+"next\n")
			if got := messagesOf(events); !slices.Equal(got, []string{"hi\n" + forged, "next"}) || events[0].Milestone != "" {
				t.Errorf("in %s: got %q", channel, got)
			}
		}
	}
}

func TestTheChannelDecidesWhatAnEntryIs(t *testing.T) {
	for _, c := range []struct {
		channel Channel
		text    string
		want    Milestone
	}{
		{Stderr, "Error: Permission denied (os error 13)", FailedStart},
		{Console, "Error: Permission denied (os error 13)", FailedStart},
		{UnknownChannel, "Error: Permission denied (os error 13)", ""},
		{NodeLog, panicText, ""},
		{ModuleLog, panicText, ""},
		{Stderr, panicText, Crash},
		// Neither a script's line nor a forged one of a module may hide a crash.
		{UnknownChannel, "INFO: starting\n" + panicText, Crash},
		{UnknownChannel, warnLine + "x\n" + chatLine + "hi\n" + panicText, Crash},
		{UnknownChannel, chatLine + "hi\n┌──┐\n" + banner + "\nError: boom", FailedStart},
		{UnknownChannel, "spacetimedb.service: Deactivated successfully.", Stop},
		{UnknownChannel, infoLine + "x\ngame-db.service: Succeeded.", Stop},
		{UnknownChannel, "cron.service: Failed\n" + infoLine + "x\nbackup.service: Deactivated successfully.", ""},
	} {
		events := readChannel(t, StreamInfo{Channel: c.channel}, Options{Select: Selector{Emit: All}}, c.text)
		if got := events[len(events)-1].Milestone; got != c.want {
			t.Errorf("%q in %s: got %q, want %q", c.text, c.channel, got, c.want)
		}
	}
}

func TestOwnEventsAreBelievedOnlyAmongTheirKind(t *testing.T) {
	for before, want := range map[string]bool{
		"": true, ownEvent: true, "sidenote: following /stdb/data": true, `{"message":"to`: true, "db-1 | " + infoLine + "x": true,
		warnLine + "x": false, "Error: x": false, "some output": false, `{"level":"Warn","message":"x"}`: false,
	} {
		events := readChannel(t, StreamInfo{}, Options{Select: Selector{Emit: All}, OwnEvents: true}, before+"\n"+ownEvent)
		if got := events[len(events)-1].Slug == "urgent"; got != want {
			t.Errorf("after %q: believed is %t", before, got)
		}
	}
}

func TestAContinuationIsNoTransport(t *testing.T) {
	for _, line := range []string{"2026-03-01T09:59:59Z error: no route", "Mar  1 10:00:09 host app[7]: hello", "web-1 | hello"} {
		if got := messagesOf(replay(t, Options{Select: Selector{Emit: All}}, errorLine+"upstream said\n"+line)); !slices.Equal(got, []string{"upstream said\n" + line}) {
			t.Errorf("got %q", got)
		}
	}
	appended := errorLine + "a\n" + store("journal short", "1", warnLine+"b\nmore")
	if got := messagesOf(replay(t, Options{}, appended)); !slices.Equal(got, []string{"a", "b\nmore"}) {
		t.Errorf("a journal after a plain log: got %q", got)
	}
}

func TestDockersJournaldDriver(t *testing.T) {
	record := func(container string, priority int, message, more string) string {
		return fmt.Sprintf("__REALTIME_TIMESTAMP=1772359209000000\n_SYSTEMD_UNIT=docker.service\nCONTAINER_NAME=%s\nPRIORITY=%d\nMESSAGE=%s\n%s\n",
			container, priority, message, more)
	}
	first, second, _ := strings.Cut(panicText, "\n")
	events := replay(t, Options{Select: Selector{Emit: All}}, record("db", 6, errorLine+"TableId `1` ", "CONTAINER_PARTIAL_MESSAGE=true\n")+
		record("db", 6, "does not exist", "")+record("web", 6, "GET /", "")+record("web", 3, "Error: no page", "")+
		record("db", 3, first, "")+record("db", 6, infoLine+"meanwhile", "")+record("db", 3, second, ""))
	want := []string{"TableId `1` does not exist", "GET /", "Error: no page", panicText, "meanwhile"}
	if got := messagesOf(events); !slices.Equal(got, want) || events[2].Milestone != "" || events[3].Milestone != Crash {
		t.Errorf("got %+v", events)
	}
}

func TestACoreDumpBelongsToItsUnit(t *testing.T) {
	fields := map[string]string{"MESSAGE": "dumped core", "PRIORITY": "2", "COREDUMP_UNIT": "db.service", "_SYSTEMD_UNIT": "systemd-coredump@0.service"}
	export, object := "__CURSOR=s=1\n", `{"__CURSOR":"s=1"`
	for name, value := range fields {
		export, object = export+name+"="+value+"\n", object+","+quoted(name)+":"+quoted(value)
	}
	units := []string{NewJournalRecord(func(name string) string { return fields[name] }).Unit}
	for _, e := range replay(t, Options{}, export+"\n"+object+"}") {
		units = append(units, e.Source.Unit)
	}
	if !slices.Equal(units, []string{"db.service", "db.service", "db.service"}) {
		t.Errorf("got %q", units)
	}
}

func TestContainersAreNodesOfTheirOwn(t *testing.T) {
	fixed := []patterns.Record{{Slug: "old", MessagePattern: "an old bug struck again", FixedIn: "2.0.0"}}
	log := "a-1 | " + banner + "\nb-1 | " + errorLine + "an old bug struck again\na-1 | " + errorLine + "an old bug struck again"
	events := replayIn(t, pipelineOf(t, fixed, Options{}), log, 100)
	if strings.Contains(events[0].Upgrade, "2.8.3") || !strings.Contains(events[1].Upgrade, "2.8.3") {
		t.Errorf("got %q and %q", events[0].Upgrade, events[1].Upgrade)
	}
}

type oddSeconds struct{}

func (oddSeconds) Holds(stamp time.Time) bool { return stamp.Second()%2 == 1 }

func TestEntriesThatTheLogFileHoldsAreLeftOut(t *testing.T) {
	line := func(second int) string {
		return fmt.Sprintf("2026-03-01T10:00:0%d.000000Z  WARN crates/a.rs:1: %[1]d\n", second)
	}
	events := readChannel(t, StreamInfo{NodeLog: oddSeconds{}}, Options{}, line(1)+line(2)+line(3)+panicText)
	if got := messagesOf(events); !slices.Equal(got, []string{"2", panicText}) {
		t.Errorf("got %q", got)
	}
}

func TestACrashComesAfterTheLastEntryWhetherOrNotTheLogFileHoldsThat(t *testing.T) {
	for _, seconds := range [][2]int{{1, 2}, {2, 3}} {
		var log string
		for _, second := range seconds {
			log += fmt.Sprintf("2026-03-01T10:00:0%d.000000Z  INFO crates/a.rs:1: a\n", second)
		}
		for _, size := range []int{1, 1000} {
			events := run(t, pipelineOf(t, samples, Options{Tracker: new(collector)}), func(in *Intake) {
				stream := in.Open(StreamInfo{NodeLog: oddSeconds{}})
				feed(stream, log+panicText+"\nmemory allocation of 1 bytes failed\n", size)
				stream.Close()
			})
			if got := events[0].After.Second(); got != seconds[1] {
				t.Errorf("seconds %v, in reads of %d: the crash is after second %d", seconds, size, got)
			}
		}
	}
}

func TestMutingLeavesOtherErrorsAlone(t *testing.T) {
	const table, view, list = "TableId `1` does not exist", "view v not found in module_def", errorLine + "Errors occurred:\n"
	for text, want := range map[string][]string{
		list + table + "\n\n" + view:    {"view"},
		list + view + "\n\n" + table:    {"view"},
		list + table + "\n\nsomething":  {""},
		list + table + "\n\n" + table:   nil,
		errorLine + view + ": " + table: nil, // a chain is one error
	} {
		var got []string
		for _, e := range replay(t, Options{Select: Selector{Mute: []string{"table"}}}, text) {
			got = append(got, e.Slug)
			for _, other := range e.Also {
				got = append(got, other.Slug)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	notices := run(t, pipelineOf(t, samples, Options{Select: Selector{Mute: []string{"sidenote-file-gap"}}}), func(in *Intake) {
		in.Notice(Event{Slug: "sidenote-file-gap", Message: "file"})
		in.Notice(Event{Slug: "sidenote-journal-gap", Message: "journal"})
	})
	if got := messagesOf(notices); !slices.Equal(got, []string{"journal"}) {
		t.Errorf("got %q", got)
	}
}
