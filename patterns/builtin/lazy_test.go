package builtin

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"sidenote/patterns"
)

func TestSeveralMatchersPrepareTheRulesOfOneIndex(t *testing.T) {
	builtIn := load(t)
	users := []patterns.Record{
		{Slug: "guild-full", MessagePattern: `guild (.+?) has no room left`},
		{Slug: "no-literal", MessagePattern: `(?i)shard (\d+) is late`},
		{Slug: "disk-full", Solutions: []string{"Call the storage team."}},
		{Slug: builtIn[0].Slug, MessagePattern: `another wording (altogether|entirely)`},
	}
	texts := []string{"guild Ash has no room left", "SHARD 7 is late", "No space left on device",
		"another wording entirely", "all is well"}
	for i := 0; i < len(builtIn); i += 5 {
		texts = append(texts, "internal error: "+builtIn[i].ErrorMessage)
	}
	for name, records := range map[string][]patterns.Record{
		"built-in": builtIn, "overridden": slices.Concat(builtIn, users), "a user's alone": users, "none": nil,
	} {
		var want []string
		for _, engine := range []patterns.Engine{patterns.DefaultEngine(), patterns.Go} {
			plain, _ := patterns.NewCatalog(records)
			compiled, err := plain.Compile(engine)
			if err != nil {
				t.Fatal(err)
			}
			got := describeMatches(compiled.NewMatcher(), texts)
			if want != nil && !slices.Equal(got, want) {
				t.Errorf("%s: the engines differ", name)
			}
			want = got
		}
		catalog, _ := patterns.NewCatalog(records)
		lazy, err := catalog.Compile(patterns.DefaultEngine())
		if err != nil {
			t.Fatal(err)
		}
		var matchers sync.WaitGroup
		for range 3 {
			matchers.Go(func() {
				for i, got := range describeMatches(lazy.NewMatcher(), texts) {
					if got != want[i] {
						t.Errorf("%s: %q gives %s, want %s", name, texts[i], got, want[i])
					}
				}
			})
		}
		matchers.Wait()
	}
}

func describeMatches(matcher *patterns.Matcher, texts []string) (results []string) {
	for _, text := range texts {
		var result strings.Builder
		for _, m := range matcher.MatchText(text, patterns.Context{}) {
			fmt.Fprintln(&result, m.Record.Slug, m.Record.Solutions, m.Fixed, m.Captures, m.Names, m.Doubtful)
		}
		results = append(results, result.String())
	}
	return results
}
