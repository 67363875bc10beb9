package patterns

import (
	"regexp"
	"strings"
	"testing"
)

func TestQuoteKeepsValuesOutOfCommands(t *testing.T) {
	value := func(name string) string {
		return map[string]string{"t": "a`b\n; rm", "long": strings.Repeat("é", 100)}[name]
	}
	for advice, want := range map[string]string{
		"Table `{{t}}` or {{t}}":        "Table `a'b ; rm` or a'b ; rm",
		"Run `drop {{t}}` on `{{t}}`":   "Run `drop <t>` on `a'b ; rm`",
		"Run `{{t}} --all` {{missing}}": "Run `<t> --all` <missing>",
		"Use `f({{ a: 1 }})` {{long}}":  "Use `f({{ a: 1 }})` " + strings.Repeat("é", 80) + "…",
	} {
		if got := Quote(advice, value); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzPatternOfHasAGroupForEachRowOfPlaceholders(f *testing.F) {
	for _, message := range []string{"", "no {table} in {:?}.", "{a}{b} {{c}}", "{a}{{{b}}}", "{ open", "}}} {x{y}"} {
		f.Add(message)
	}
	token := regexp.MustCompile(`\{\{|\}\}|(?:\{(?:[^{}][^}]*)?\})+|[{}]|[^{}]+`)
	f.Fuzz(func(t *testing.T, message string) {
		groups := 0
		want := token.ReplaceAllStringFunc(message, func(token string) string {
			if token == "{{" || token == "}}" {
				return regexp.QuoteMeta(token[:1])
			} else if token[0] == '{' && len(token) > 1 {
				groups++
				return "(.+?)"
			}
			return regexp.QuoteMeta(token)
		})
		if _, names := splitFormat(message); PatternOf(message) != want || len(names) != groups {
			t.Errorf("%q gives %q and the names %q, want %q", message, PatternOf(message), names, want)
		}
	})
}
