package builtin

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"sidenote/patterns"
)

func matcherOf(t *testing.T, records []patterns.Record) *patterns.Matcher {
	t.Helper()
	catalog, problems := patterns.NewCatalog(records)
	index, err := catalog.Compile(patterns.Go)
	if err != nil || problems != nil || index.Exhaustive() {
		t.Fatal("a record is unusable, or has no literal to search for:", err, problems)
	}
	return index.NewMatcher()
}

// diagnosis gives the slug that ranks first, and its values.
func diagnosis(matcher *patterns.Matcher, text string, context patterns.Context) []string {
	matches := matcher.MatchText(text, context)
	if len(matches) == 0 {
		return nil
	}
	said := []string{matches[0].Record.Slug}
	for _, span := range matches[0].Captures {
		said = append(said, text[span.Start:span.End])
	}
	return said
}

func TestAPairSurvivesWordsBetweenItsParts(t *testing.T) {
	records := load(t)
	matcher := matcherOf(t, slices.Clone(records))
	joints := []string{
		": commit at byte position 123: ", ": commit at byte position123: ", ": I/O error: ", ": DatastoreError: ",
		": while reading /srv/db/7.log: attempt 2 of 3: ", ": [shard 4] ", " (second attempt): ", " at step 9: retry: ",
	}
	quoted, pairs := regexp.MustCompile(`\\(.)`), 0
	for _, r := range records {
		if r.FilePath != "" || !r.Only.MatchesLogs() {
			continue
		}
		context := patterns.Context{Module: r.Only == patterns.InModule}
		message := quoted.ReplaceAllString(strings.ReplaceAll(r.MessagePattern, "(.+?)", "4097"), "$1")
		want, clauses := diagnosis(matcher, message, context), strings.Split(message, ": ")
		for i := 1; i < len(clauses) && want[0] == r.Slug; i++ {
			if strings.HasPrefix(clauses[i], "4097") {
				continue // a value follows, and no cause
			}
			pairs++
			for _, joint := range joints {
				text := strings.Join(clauses[:i], ": ") + joint + strings.Join(clauses[i:], ": ")
				got := diagnosis(matcher, text, context)
				if r.Role == patterns.Wrapper && got != nil || strings.Contains(joint, clauses[i]) {
					continue // a wrapper is meant to yield, and a part such as "error" cannot be told from the joint
				}
				endsValue := joint[0] != ':' && strings.HasSuffix(clauses[i-1], "4097")
				if got == nil || got[0] != r.Slug || !endsValue && !slices.Equal(got, want) {
					t.Errorf("%q gives %q, want %q", text, got, want)
				}
			}
		}
	}
	if pairs < 100 {
		t.Errorf("only %d pairs were tried", pairs)
	}
}

func TestAHarmlessPairSurvivesAKnownErrorBetweenItsParts(t *testing.T) {
	matcher := matcherOf(t, load(t))
	const context, cause = "error reading next commit: ", "failed to read 98 bytes of commit payload: failed to fill whole buffer"
	want := diagnosis(matcher, context+cause, patterns.Context{})
	if got := diagnosis(matcher, context+"failed to decode commit: "+cause, patterns.Context{}); got[0] != want[0] {
		t.Errorf("got %v, want %v", got, want)
	}
}
