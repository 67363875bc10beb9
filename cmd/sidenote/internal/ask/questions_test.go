package ask

import (
	"slices"
	"testing"

	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

func builtinAsker(t *testing.T) Asker {
	records := builtin.Records()
	catalog, problems := patterns.NewCatalog(records)
	if problems != nil {
		t.Fatal(problems)
	}
	return Asker{Catalog: catalog, Engine: patterns.Go}
}

func TestQuestionsIn(t *testing.T) {
	asker := builtinAsker(t)
	for want, questions := range map[string][]string{
		"database-empty-after-restart": {
			"My database is EMPTY after a restart", "all tables wiped after reboot", "data doesn’t persist in docker",
			"we lost all our data",
		},
		"disk-keeps-filling": {"disk keeps filling", "the commitlog is 80 GB", "why does my database keep growing?"},
		"schedules-stopped": {
			"schedules stopped", "scheduled reducer doesn't fire", "my tick is not running\nany more",
		},
		"subscriptions-stopped": {"subscriptions stopped", "clients get no updates", "onInsert never fires"},
		"node-hangs":            {"the server hangs", "node isn't responding"},
		"node-does-not-start":   {"spacetimedb won't start", "the node keeps restarting"},
		"game-lags":             {"the game lags", "Why is my reducer so slow?", "high latency for all players", "CPU is at 100%"},
		"memory-keeps-growing":  {"memory keeps growing", "the node uses too much RAM", "is there a memory leak?"},
		"backup-how":            {"how do I back up my database", "backups?", "can I take a backup while it runs"},
		"publish-undo": {
			"I published with --delete-data by mistake", "how to roll back a publish", "accidentally wiped production",
		},
		"schema-change-how": {"how do I add a column without losing data", "can I drop a table?", "schema migration"},
		"call-does-nothing": {"calling a reducer does nothing", "my reducer doesn't update the row"},
		"client-reconnects": {"how do I reconnect", "players keep getting disconnected"},
		"versions-differ":   {"the versions don't match", "my CLI is newer than the server"},
		"": {
			"DATABASE: cleared 0 expired views", "the flag was captured", "a slow potion", "how do I delete a row from a table",
			"how do I stop a subscription", "how do I freeze a player", "how do I implement lag compensation",
			"inventory is empty", "player data missing", "storage is full", "ticket not found", "schedule not found",
			"you are not subscribed to this channel", "the disk of Odin", "this ticket is no longer valid",
		},
	} {
		for _, question := range questions {
			got := ""
			if answers := asker.questionsIn(question); answers != nil {
				got = answers[0].Record.Slug
			}
			if got != want {
				t.Errorf("%q gives %q, want %q", question, got, want)
			}
		}
	}
}

func TestNoQuestionLeadsWithADrasticStep(t *testing.T) {
	for _, r := range builtinAsker(t).Catalog.Records() {
		if r.Only == patterns.InQuestion && slices.Contains(r.Tags, "drastic") {
			t.Errorf("%s leads with: %s", r.Slug, r.Solutions[0])
		}
	}
}
