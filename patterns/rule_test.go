package patterns

import (
	"strings"
	"testing"
)

func TestCaptureNames(t *testing.T) {
	for _, c := range [][3]string{
		{"no {table} in {:?} at {row:>5}", `no (.+?) in (.+?) at (.+?)`, "table 2 row"},
		{"no ${this.item} in {{braces}} {a}{b}", `no (.+?) in \{braces\} (.+?)`, "item a"},
		{"{x} and {x}", `(.+?) and (.+?)`, "x 2"},
		{"", `took (?P<ms>\d+) of (\w+)`, "ms 2"},
	} {
		r, err := newRule(&Record{ErrorMessage: c[0], MessagePattern: c[1]}, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(r.prepare().names, " "); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}
