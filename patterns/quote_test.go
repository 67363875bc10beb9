package patterns

import (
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
