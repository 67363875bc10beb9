package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/patterns"
	"sidenote/sinks"
)

// outline gives each problem as its example's first word, its count and what it is tied to.
func outline(r *Report) string {
	var parts []string
	for _, p := range r.Problems {
		line, _, _ := strings.Cut(p.Example.Message, "\n")
		words := strings.Fields(line)
		part := fmt.Sprintf("%s×%d %s %s", words[0], p.Count, p.Milestone, p.Damage)
		if p.Publish != nil {
			part += " published"
		}
		parts = append(parts, strings.Join(strings.Fields(part+" "+countsText(p.Reducers)), " "))
	}
	return strings.Join(parts, "; ")
}

func TestIncidents(t *testing.T) {
	n, m := nodeLine, moduleLine
	start := func(seconds float64) string { return n(seconds, "INFO", started) }
	for name, test := range map[string]struct {
		logs logs
		want string
	}{
		"a trap and its panic":                   {logs{{"node", n(1.001, "INFO", trap)}, {"module", m(1, "Panic", "level_up", unwrap)}}, "called×1 level_up"},
		"a panic of 1.2, which names no reducer": {logs{{"node", n(1.001, "INFO", trap)}, {"module", m(1, "Panic", "", unwrap)}}, "called×1 level_up"},
		"a trap and another reducer's panic":     {logs{{"node", n(1.001, "INFO", trap)}, {"module", m(1, "Panic", "join", unwrap)}}, "called×1 join; reducer×1 level_up"},
		"a panic explains one trap only":         {logs{{"node", n(1.001, "INFO", trap) + n(1.002, "INFO", trap)}, {"module", m(1, "Panic", "level_up", unwrap)}}, "called×1 level_up; reducer×1 level_up"},
		"a trap long after a panic":              {logs{{"node", n(3, "INFO", trap)}, {"module", m(1, "Panic", "level_up", unwrap)}}, "called×1 level_up; reducer×1 level_up"},
		"a trap and its spent energy":            {logs{{"node", n(1, "INFO", trap) + n(1.003, "WARN", noEnergy+"level_up")}}, "Node's×1 level_up"},
		"a trap and another's spent energy":      {logs{{"node", n(1, "INFO", trap) + n(1.003, "WARN", noEnergy+"join")}}, "reducer×1 level_up; Node's×1"},
		"a reducer's error, passed on":           {logs{{"node", n(1.001, "INFO", "reducer returned error: no name")}, {"module", m(1, "Error", "join", "no name")}}, "no×1 join"},

		"after a publish":      {logs{{"node", n(1, "INFO", published) + n(1.01, "ERROR", tableGone)}}, "Query×1 published"},
		"long after a publish": {logs{{"node", n(1, "INFO", published) + n(9, "ERROR", tableGone)}}, "Query×1"},
		"before a publish too": {logs{{"node", n(0, "ERROR", tableGone) + n(1, "INFO", published) + n(1.01, "ERROR", tableGone)}}, "Query×2"},
		"in another database":  {logs{{"node", n(1, "INFO", published) + n(1.01, "ERROR", "odd thing @ "+strings.Repeat("ab", 32))}}, "odd×1"},

		"damage, and its repeats": {logs{{"node", start(0) + n(1, "WARN", found) + n(2, "WARN", passed) + start(5) + n(6, "WARN", passed) + start(8) + n(9, "WARN", passed)}},
			"/srv/data/replicas/1/clog:×3 new"},
		"damage from before the logs": {logs{{"node", start(0) + n(1, "WARN", passed)}}, "error×1 undated"},
		"further damage is not old": {logs{{"node", start(0) + n(1, "WARN", found) + n(2, "WARN", passed) + start(5) + n(6, "WARN", passed) + n(7, "WARN", passed)}},
			"/srv/data/replicas/1/clog:×2 new; error×1 undated"},

		"a file read twice": {logs{{"a", n(1, "ERROR", tableGone)}, {"b", n(1, "ERROR", tableGone)}}, "Query×1"},
		"a storm in the file and on stdout": {logs{{"file", n(1.0001, "ERROR", tableGone) + n(1.0011, "ERROR", tableGone)},
			{"console", n(1, "ERROR", tableGone) + n(1.001, "ERROR", tableGone) + n(1.002, "ERROR", tableGone)}}, "Query×3"},
		"two nodes at once":          {logs{{"a/node.log", n(1, "ERROR", tableGone)}, {"b/node.log", n(1.001, "ERROR", tableGone)}}, "Query×2"},
		"a crash in two copies":      {logs{{"a", start(0) + diskFull}, {"b", "\n" + start(0.0001) + diskFull}}, "thread×1 crash"},
		"two crashes a day apart":    {logs{{"a", start(0) + diskFull}, {"b", n(86400, "INFO", "fine") + diskFull}}, "thread×2 crash"},
		"failed starts with no time": {logs{{"a", portTaken}, {"b", portTaken}}, "Error:×2 failed-start"},
		"a crash in each run":        {logs{{"a", start(0) + diskFull}, {"b", "\n" + start(5) + diskFull}}, "thread×2 crash"},

		"a crash that is over":   {logs{{"node", start(0) + bug + start(1) + n(2, "ERROR", tableGone) + n(3, "ERROR", tableGone)}}, "Query×2; thread×1 crash"},
		"what keeps it down now": {logs{{"node", start(0) + bug + start(1) + bug + start(2) + n(3, "INFO", stopped) + portTaken}}, "Error:×1 failed-start; thread×2 crash"},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				if got := outline(collect(t, nil, test.logs...)); got != test.want {
					t.Errorf("reading %s first: got %q, want %q", test.logs[0].path, got, test.want)
				}
				slices.Reverse(test.logs)
			}
		})
	}
}

func TestSummary(t *testing.T) {
	const file = "data/logs/spacetime-standalone.log"
	start, full := nodeLine(0, "INFO", started), observed(node.Stopped, fullDisk)
	full.Node.Space.Free = 0
	for _, test := range []struct {
		node          *check.Observation
		log           log
		summary, step string
		severity      patterns.Severity
	}{
		{full, log{file, start}, "The node is not running. The node's disk is full.", "Free some space", patterns.Critical},
		{observed(node.Stopped, lowDisk), log{file, start}, "1 problem", "Grow it", patterns.Critical},
		{observed("stopped"), log{file, start}, "do not say why", "Start the node", patterns.Critical},
		{observed("stopped"), log{file, start + nodeLine(1, "INFO", stopped)}, "shut down at 2026-03-01 10:00:01", "Start the node", patterns.Critical},
		{observed("running"), log{file, start}, "No problem was found in 1 line. The node is running. Crashes were not checked.", "", 0},
		{observed("unknown"), log{file, start}, "may not be running", "--node-url", 0},
		{observed("unknown"), log{file, start + nodeLine(1, "WARN", "something is late")}, "1 problem", "--node-url", patterns.Warning},
		{observed("unknown"), log{"console", start + diskFull}, "may not be running", "df -h", patterns.Critical},
		{nil, log{"console", start + diskFull}, "The logs end with a crash: The disk is full [disk-full].", "df -h", patterns.Critical},
		{nil, log{"console", start + diskFull + nodeLine(2, "INFO", started) + nodeLine(3, "WARN", found)}, "There are 2 problems, and this is the worst: The disk is full", "df -h", patterns.Critical},
		{observed("running"), log{"console", start + portTaken}, "The node is running. The logs end with a failed start", "", patterns.Critical},
		{observed("stopped"), log{"journal", start + diskFull + nodeLine(2, "INFO", started) +
			unitLine(50, "A process of this unit has been killed by the OOM killer.") + unitLine(50.1, "Main process exited, code=killed, status=9/KILL")},
			"The node is not running. The logs end with this failure: The service was killed for lack of memory", "", patterns.Critical},
		{observed("stopped"), log{"journal", start + diskFull + unitLine(0.5, "Main process exited, code=exited, status=1/FAILURE")},
			"The logs end with a crash: The disk is full", "", patterns.Critical},
		{observed("stopped"), log{file, start + nodeLine(1, "WARN", found) + nodeLine(2, "INFO", stopped)}, "shut down", "sidenote check", patterns.Critical},
		{nil, log{"empty", ""}, "nothing to read", "", 0},
	} {
		r := collect(t, test.node, test.log)
		if !strings.Contains(r.Summary, test.summary) || !strings.Contains(r.FirstStep, test.step) || r.Severity != test.severity {
			t.Errorf("got %q, %q, %s; want %q, %q, %s", r.Summary, r.FirstStep, r.Severity, test.summary, test.step, test.severity)
		}
	}
}

func TestStderrOfTheLastRun(t *testing.T) {
	const banner = "spacetimedb-standalone version: 2.8.3\n"
	file := log{"data/logs/spacetime-standalone.log", nodeLine(10, "INFO", started)}
	for i, test := range []struct {
		other []log
		want  Coverage
	}{
		{nil, NotRead},
		{logs{{"other.log", nodeLine(11, "INFO", "fine")}}, Uncertain},
		{logs{{"other.log", diskFull}}, Read},
		{logs{{"console.log", banner + nodeLine(10, "INFO", started)}}, Read},
		{logs{{"console.log", banner + nodeLine(5, "INFO", started)}}, Uncertain},
		{logs{{"journal", unitLine(11, "Failed")}}, Read},
		{logs{{"journal", unitLine(5, "Failed")}}, Uncertain},
	} {
		if got := collect(t, nil, append(test.other, file)...).Stderr; got != test.want {
			t.Errorf("case %d: got %s, want %s", i, got, test.want)
		}
	}
}

func TestItOwnsUpToItsLimits(t *testing.T) {
	r := &Report{Reading: Reading{Sources: []string{"one", "two"}}, Unlisted: 3}
	r.account = &incident.Account{Batched: true, DroppedMoments: 5000}
	spots := strings.Join(r.blindSpots(), "\n")
	for _, want := range []string{"not listed (3 entries)", "counted twice", "oldest 5,000"} {
		if !strings.Contains(spots, want) {
			t.Errorf("%q is not in %s", want, spots)
		}
	}
}

func TestACrashGetsNoTimeOfItsOwn(t *testing.T) {
	r := collect(t, nil, log{"console", nodeLine(0, "INFO", started) + nodeLine(7, "INFO", "fine") + diskFull})
	want := incident.When{After: at(7)}
	if p := r.Problems[0]; p.First != want || p.Last != want || p.Example.When != want || r.Timeline[1].When != want {
		t.Errorf("got %+v and %+v, want %+v", p, r.Timeline[1], want)
	}
}

func TestARestartFreesNoSpace(t *testing.T) {
	console := log{"console", nodeLine(0, "INFO", started) + diskFull + nodeLine(2, "INFO", started)}
	if r := collect(t, nil, console); !strings.HasPrefix(r.Summary, "There is 1 problem: The disk is full") || !strings.Contains(r.FirstStep, "df -h") {
		t.Errorf("from the log alone: %q, %q", r.Summary, r.FirstStep)
	}
	if r := collect(t, observed(node.Running), console); r.Problems[0].State != incident.Over || r.FirstStep != "" {
		t.Errorf("with room on the disk: %q, %q", r.Summary, r.FirstStep)
	}
}

func TestALogThatGoesOnSaysSo(t *testing.T) {
	const hours = 3600
	for _, text := range []string{
		nodeLine(0, "ERROR", tableGone) + nodeLine(11*hours, "INFO", "fine"),
		moduleLine(0, "Error", "join", "no name") + moduleLine(11*hours, "Info", "join", "fine"),
	} {
		r := collect(t, nil, log{"saved", text})
		if got := stateText(r.Problems[0]); got != "Last seen 10:00; the log goes on to 21:00 without it" {
			t.Errorf("got %q", got)
		}
		if end := r.Axis.TimeAt(r.Axis.Steps); !end.After(at(11 * hours)) {
			t.Errorf("the chart ends at %s", end)
		}
	}
}

func TestAFloodOfUnknownErrorsLeavesTheKnownAndTheChartWhole(t *testing.T) {
	var flood strings.Builder
	for i := range 900 {
		word := string([]rune{'g' + rune(i%15), 'g' + rune(i/15%15), 'g' + rune(i/225)})
		flood.WriteString(strings.Repeat(nodeLine(float64(i), "ERROR", "odd "+word), 2))
	}
	r := collect(t, nil, log{"node", flood.String()}, log{"module", moduleLine(1, "Panic", "level_up", unwrap)})
	if !slices.ContainsFunc(r.Problems, func(p *incident.Problem) bool { return p.Slug != "" }) || r.Unlisted != 800 {
		t.Errorf("%d problems, %d entries unlisted", len(r.Problems), r.Unlisted)
	}
	var charted int64
	for _, column := range r.chart().Columns {
		for _, part := range column.Parts {
			charted += part.Count
		}
	}
	if charted != 1801 {
		t.Errorf("the chart has %v entries", charted)
	}
}

func TestAPanicWhileShuttingDownIsNoCrash(t *testing.T) {
	const banner = "spacetimedb-standalone version: 2.8.3\n"
	stop := nodeLine(0, "INFO", started) + nodeLine(5, "INFO", stopped)
	if p := collect(t, nil, log{"console", stop + bug}).Problems[0]; p.Milestone != "" || p.Severity != patterns.Warning {
		t.Errorf("it is %s, and a %s", p.Severity, p.Milestone)
	}
	if p := collect(t, nil, log{"console", stop + banner + bug}).Problems[0]; p.Milestone != annotator.Crash {
		t.Errorf("a panic of the next start is %s, and no crash", p.Severity)
	}
}

func BenchmarkStorm(b *testing.B) {
	var text strings.Builder
	for i := range 100_000 {
		text.WriteString(nodeLine(float64(i)/100, "ERROR", tableGone))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		collect(b, nil, log{"node", text.String()})
	}
}

func TestATerminalGetsTheHeadlineOnceAndNoTemplate(t *testing.T) {
	var out strings.Builder
	r := troubled(t)
	must(t, r.WriteText(&out, sinks.Terminal{}, 20))
	got := out.String()
	if strings.Count(got, r.Summary) != 1 || strings.ContainsAny(got, "{}") || !strings.Contains(got, ": ant_lair, bee_lair") ||
		!strings.Contains(got, "repair: `sidenote check '/srv/my data'`") || !strings.HasSuffix(got, r.FirstStep+"\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestAFindingOfAnotherDirectoryIsNotSentToThisOne(t *testing.T) {
	for path, want := range map[string]string{
		"/srv/a": "`sidenote check /srv/a`", "/srv/a/config.toml": "`sidenote check /srv/a`", "": "`sidenote check /srv/a`",
		"/srv/ab/config.toml": "`sidenote check`",
	} {
		o := observed(node.Running, check.Finding{Slug: "check-config-broken", Severity: patterns.Critical, Path: path,
			Steps: []string{"`sidenote check`"}})
		o.Node.DataDir = "/srv/a"
		if got := collect(t, o).Problems[0].FirstStep; got != want {
			t.Errorf("for %q: got %s, want %s", path, got, want)
		}
	}
}
