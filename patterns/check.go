package patterns

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sidenote/internal/text"
)

// Check lints the catalog: duplicate, weak and shadowed patterns, advice that
// quotes what it may not, each record's own examples, and the built-in records' ids, faults and titles.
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
	byID := map[string]*Record{}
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
		if r.Builtin {
			if other := byID[r.ID]; other != nil && r.ID != "" {
				report(false, "duplicate: %s has the same id", other.Slug)
			}
			byID[r.ID] = r.Record
			if !faultName.MatchString(r.Fault) {
				report(false, "its fault %q is not lower-case words with hyphens between them", r.Fault)
			}
			if !isTitle(r.Title) {
				report(false, "its title %q is not one line of up to %d characters, with no full stop or {{capture}}",
					r.Title, maxTitle)
			}
		}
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

var faultName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

const maxTitle = 100

func isTitle(title string) bool {
	return title != "" && title == text.OneLine(title) &&
		utf8.RuneCountInString(title) <= maxTitle && !strings.HasSuffix(title, ".") && !strings.Contains(title, "{{")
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
