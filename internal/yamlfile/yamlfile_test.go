package yamlfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesHaveTheirLineAndHint(t *testing.T) {
	for _, c := range []struct{ text, start, hint string }{
		{`a: "\d"`, "x:1: found unknown escape", "use single quotes"},
		{"# one\na: 1\nb:\n  - \"two\n    lines \\w\"\nc: 1\n", "x:5: ", "use single quotes"},
		{"a: 1\r\nb: \"C:\\Users\"\r\n", "x:2: ", "use single quotes"},
		{"# one\na: 1\nb: 2\nc: [A-Z]+\nd: 1\n", "x:4: ", "put single quotes"},
		{"a: 1\nb: *.log\n", "x:2: ", "put single quotes"},
		{"a: 1\n---\nb:\n\t- 1\n", "x:4: ", "not tabs"},
		{"a: 1\nb: 'open\nc: 1\n", "x:2: ", "single quotes"},
	} {
		_, err := Parse("x", []byte(c.text))
		if err == nil || !strings.HasPrefix(err.Error(), c.start) || !strings.Contains(err.Error(), c.hint) {
			t.Errorf("%q: got %v, want %s and %s", c.text, err, c.start, c.hint)
		}
	}
}

func TestAliasesAreBounded(t *testing.T) {
	doubling := "a0: &a0 x\n"
	for i := range 60 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	long := "- &a " + strings.Repeat("x", 1<<20) + "\n"
	for _, text := range []string{doubling, "&a [*a]", long + strings.Repeat("- *a\n", 40)} {
		if _, err := Parse("x", []byte(text)); err == nil || !strings.Contains(err.Error(), "x:1: larger than") {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
	if documents, err := Parse("x", []byte(long+"- *a\n---\nb: 1\n")); len(documents) != 2 {
		t.Errorf("got %d documents, %v", len(documents), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("a: &x [*x, \"\\d\"]\n---\nb"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse("x", data); err != nil && strings.HasPrefix(err.Error(), "x:0:") {
			t.Errorf("no line: %v", err)
		}
	})
}
