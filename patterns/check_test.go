package patterns

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	catalog, _ := NewCatalog([]Record{
		{Slug: "sound", MessagePattern: "a perfectly sound message (.+?)",
			Examples: []string{"a perfectly sound message here"}, CounterExamples: []string{"other"}},
		{Slug: "shadowed", MessagePattern: "the very same long message"},
		{Slug: "twin", MessagePattern: "the very same long message"},
		{Slug: "weak", MessagePattern: "(.+?) failed"},
		{Slug: "examples", MessagePattern: `an example that goes wrong \d`, Examples: []string{"nothing"},
			CounterExamples: []string{"an example that goes wrong 1"}},
		{Slug: "quoting", MessagePattern: "a quoting record with (?P<x>.+)",
			Solutions: []string{"`{{x}}`, {{y}}", "`rm {{x}}`"}},
	})
	problems, err := catalog.Check(Go)
	want := []string{"shadowed: shadowed", "twin: duplicate", "weak: weak", "examples: its example",
		"examples: it ranks first", "{{y}}", "{{x}}"}
	if err != nil || len(problems) != len(want) {
		t.Fatal(problems, err)
	}
	for i, p := range problems {
		if !strings.Contains(p.String(), want[i]) || p.Warning != (i == 0 || i == 2) {
			t.Errorf("got %s (warning: %t), want %s", p, p.Warning, want[i])
		}
	}
}
