package ask

import (
	"testing"

	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

func builtinAsker(t *testing.T) Asker {
	records, err := builtin.Records()
	catalog, problems := patterns.NewCatalog(records)
	if err != nil || problems != nil {
		t.Fatal(err, problems)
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
		"": {
			"inventory is empty", "player data missing", "storage is full", "ticket not found", "schedule not found",
			"you are not subscribed to this channel", "the disk of Odin", "this ticket is no longer valid",
		},
	} {
		for _, question := range questions {
			got := ""
			for _, answer := range asker.questionsIn(question) {
				got += answer.Record.Slug
			}
			if got != want {
				t.Errorf("%q gives %q, want %q", question, got, want)
			}
		}
	}
}
