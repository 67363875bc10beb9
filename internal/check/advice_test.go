package check

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/internal/node"
)

// The manual lists no findings itself: it points to `sidenote catalog list --subsystem check`.
func TestEverySlugHasARecordInTheSubsystemCheck(t *testing.T) {
	files, _ := filepath.Glob("*.go") // the pattern is valid
	quotedSlug := regexp.MustCompile(`"check-[^"]*"`)
	var slugs []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, quoted := range quotedSlug.FindAllString(string(source), -1) {
			if !strings.HasSuffix(file, "_test.go") {
				slugs = append(slugs, strings.Trim(quoted, `"`))
			}
		}
	}
	records := builtinRecords()
	slugs = slices.Compact(slices.Sorted(slices.Values(slugs)))
	if want := slices.Sorted(maps.Keys(records)); !slices.Equal(slugs, want) {
		t.Errorf("the code has\n%s\nand the catalog\n%s", slugs, want)
	}
	for slug, record := range records {
		if record.Fault == "" || record.Title == "" || record.Subsystem != "check" {
			t.Errorf("%s lacks a fault, a title or its subsystem", slug)
		}
	}
}

func TestAStepQuotesItsReplicasPath(t *testing.T) {
	findings := []Finding{{Slug: "check-starts-empty", Replica: "7"}}
	NewChecker(`/Ann's "new" data`, Options{}).advise(&Observation{Findings: findings})
	if got, want := strings.Join(findings[0].Steps, " "), "`"+`'/Ann'\''s "new" data/replicas/7'`+"`"; !strings.Contains(got, want) {
		t.Errorf("got %s, want it with %s", got, want)
	}
}

func TestDiskForecast(t *testing.T) {
	const gib = 1 << 30
	for _, c := range []struct {
		disk   node.Space
		growth int64
		days   time.Duration
		slug   string
	}{
		{node.Space{Free: 100 * gib, Total: 200 * gib}, gib, 100, ""},
		{node.Space{Free: 100 * gib, Total: 200 * gib}, 10 * gib, 10, "check-disk-filling"},
		{node.Space{Free: 100 * gib, Total: 200 * gib}, 1, 0, ""},
		{node.Space{Free: gib / 2, Total: 200 * gib}, 0, 0, "check-disk-filling"},
		{node.Space{Free: 4096, Total: 200 * gib}, 0, 0, "check-disk-full"},
		{node.Space{Free: 100 * gib, Total: 200 * gib, OutOfInodes: true}, 0, 0, "check-disk-full"},
	} {
		checker := &round{Checker: new(Checker), now: time.Unix(1e9, 0), part: &Observation{}}
		checker.judgeDisk(c.disk, 0, []Usage{{BytesPerDay: c.growth, growthSpan: time.Hour}})
		var slug string
		for _, f := range checker.part.Findings {
			slug += f.Slug
		}
		if days := max(0, checker.part.Node.Disk.FullAt.Sub(checker.now)/day); slug != c.slug || days != c.days {
			t.Errorf("%+v: got %q, and full in %d days", c, slug, days)
		}
	}
}

func TestAShortBurstGivesNoWarning(t *testing.T) {
	checker := &round{Checker: new(Checker), now: time.Unix(1e9, 0), part: &Observation{}}
	checker.judgeDisk(node.Space{Free: 100 << 30, Total: 200 << 30}, 0, []Usage{{BytesPerDay: 50 << 30, growthSpan: 3 * time.Minute}})
	const want = "50.0 GiB a day, measured over 3 minutes, and so is full on 2001-09-11"
	if got := checker.part.Node.Disk.Growth(); got != want || len(checker.part.Findings) > 0 {
		t.Errorf("got %q and %+v", got, checker.part.Findings)
	}
}
