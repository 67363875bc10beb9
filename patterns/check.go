package patterns

import (
	"fmt"
	"slices"
	"strings"
)

// Check lints the catalog: duplicate, weak and shadowed patterns, advice that quotes what it may not, and each record's
// own examples.
func (c *Catalog) Check(engine Engine) ([]Problem, error) {
	index, err := c.Compile(engine)
	if err != nil {
		return nil, err
	}
	matcher := index.NewMatcher()
	type patternKey struct {
		pattern string
		only    Scope
		builtin bool
	}
	seen := map[patternKey]*Record{}
	var problems []Problem
	for _, r := range c.rules {
		r.prepare()
		report := func(warning bool, format string, args ...any) {
			problems = append(problems, Problem{r.Record, fmt.Sprintf(format, args...), warning})
		}
		key := patternKey{r.MessagePattern, r.Only, r.Builtin}
		if other := seen[key]; other != nil {
			report(false, "duplicate: %s has the same pattern", other.Slug)
		}
		seen[key] = r.Record
		if r.Only == InQuestion { // no log is ranked for it
			continue
		}
		if r.generic && r.Generic == nil && !r.Builtin {
			report(true, "weak: so little fixed text may match other errors; "+
				`add some, or set "generic" to true or false`)
		}
		if r.pattern.Template {
			if first := r.firstRanked(matcher, r.sample()); first != nil && first != r.Record {
				report(true, "shadowed: %s ranks first for its message", first.Slug)
			}
		}
		for _, example := range r.Examples {
			if first := r.firstRanked(matcher, example); first == nil {
				report(false, "its example %q matches no record", example)
			} else if first != r.Record {
				report(false, "its example %q gives %s", example, first.Slug)
			}
		}
		for _, example := range r.CounterExamples {
			if r.firstRanked(matcher, example) == r.Record {
				report(false, "it ranks first for its counter-example %q", example)
			}
		}
		for _, name := range r.unquotable() {
			report(false, "its advice has {{%s}}, which is no capture or stands inside a command", name)
		}
	}
	return problems, nil
}

// firstRanked is the record that ranks first for a text, in a log that this rule applies to.
func (r *rule) firstRanked(matcher *Matcher, text string) *Record {
	if matches := matcher.MatchText(text, Context{Module: r.Only == InModule}); len(matches) > 0 {
		return matches[0].Record
	}
	return nil
}

// sample is a template's message with made-up values.
func (r *rule) sample() string {
	const value = "x17"
	text := strings.Join(r.pattern.Fixed, value)
	if r.pattern.OpenStart {
		text = value + text
	}
	if r.pattern.OpenEnd {
		text += value
	}
	return text
}

// unquotable lists the names in the advice that [Quote] would not fill.
func (r *rule) unquotable() (names []string) {
	for _, advice := range append([]string{r.Documentation}, r.Solutions...) {
		filled := Quote(advice, func(name string) string {
			if slices.Contains(r.names, name) {
				return "value"
			}
			return ""
		})
		for _, rest := range strings.Split(advice, "{{")[1:] {
			name, _, _ := strings.Cut(rest, "}}")
			unfilled := "<" + name + ">"
			if strings.Count(filled, unfilled) > strings.Count(advice, unfilled) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
