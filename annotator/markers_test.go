package annotator

import (
	"slices"
	"strings"
	"testing"

	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

func TestMarkersCanBeScannedFor(t *testing.T) {
	for i, words := range markers {
		if len(words) < 4 || slices.Contains(markers[:i], words) {
			t.Errorf("the cue %q is too short, or in two lists", words)
		}
	}
}

func TestAPublishNamesItsDatabaseInEitherWording(t *testing.T) {
	identity := strings.Repeat("c2", 32)
	for _, verb := range []string{"updating", "publishing"} {
		events := replay(t, Options{Select: Selector{Emit: All}}, infoLine+verb+" `"+identity+"` from a1 to b2\n")
		if len(events) != 1 || events[0].Database != identity {
			t.Errorf("%s gives %+v", verb, events)
		}
	}
}

func TestASnapshotThatOutlivedItsCommitlogIsALoss(t *testing.T) {
	records := builtin.Records()
	arena, lobby := strings.Repeat("c2", 32), strings.Repeat("c3", 32)
	line := map[string]string{
		"start":        "Starting SpacetimeDB listening on 127.0.0.1:3000",
		"fresh":        "repo /data/replicas/7/clog: starting fresh log",
		"launch":       "launching module db=" + arena + " replica=7 program=ab12 host_type=Wasm",
		"taken":        "Captured snapshot of database " + arena + " at TX offset 1 in 2ms",
		"aside":        `Renaming snapshot 1 from SnapshotDirPath("/data/replicas/7/snapshots/1.snapshot_dir") to invalid`,
		"other-fresh":  "repo /data/replicas/9/clog: starting fresh log",
		"other-launch": "launching module db=" + lobby + " replica=9 program=ab12 host_type=Wasm",
		"other-taken":  "Captured snapshot of database " + lobby + " at TX offset 1 in 2ms",
	}
	for course, losses := range map[string]int{
		"fresh launch aside taken":                                1,
		"fresh launch aside aside aside taken":                    1,
		"fresh other-fresh launch other-launch other-taken aside": 1,
		"fresh launch taken":                                      0, // a new database
		"fresh launch taken aside taken":                          0, // which takes its first snapshot twice
		"fresh launch start aside launch":                         0, // which was killed during its first publish
		"fresh taken aside":                                       0, // in a release that logs no launch
		"other-fresh other-launch launch aside":                   0,
	} {
		var log strings.Builder
		for name := range strings.FieldsSeq(course) {
			log.WriteString(infoLine + line[name] + "\n")
		}
		pipeline := pipelineOf(t, records, Options{Engine: patterns.Go, Select: Selector{Min: patterns.Warning}})
		events := replayIn(t, pipeline, log.String(), 50)
		if len(events) != losses {
			t.Errorf("%s gives %q", course, messagesOf(events))
		}
		for _, e := range events {
			if e.Fault != "commitlog-missing" || e.Severity != patterns.Critical || e.Database != arena || e.Fix == "" {
				t.Errorf("%s gives %+v", course, e)
			}
		}
	}
}
