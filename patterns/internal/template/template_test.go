package template

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func capturesOf(t *testing.T, pattern, text string) []string {
	t.Helper()
	if _, err := Required(pattern); err != nil {
		t.Fatal(err)
	}
	fixed, spans := Parse(pattern).Find(text, 0, nil, nil)
	if len(fixed) == 0 {
		return nil
	}
	captures := []string{}
	for _, span := range spans {
		captures = append(captures, text[span.Start:span.End])
	}
	return captures
}

func TestCaptures(t *testing.T) {
	for _, c := range []struct {
		name, pattern, text string
		want                []string
	}{
		{"a trailing placeholder takes the rest of its line", `failed: (.+?)`, "it failed: for good\nnext",
			[]string{"for good"}},
		{"or the next line, if this one is over", `failed:(.+?)`, "failed:\n  for good\nnext", []string{"for good"}},
		{"a leading placeholder stays on its line", `(.+?) is gone`, "before\nthe key is gone", []string{"the key"}},
		{"an inner placeholder spans lines", `from (.+?) to (.+?)\.`, "from a\nb to c.", []string{"a\nb", "c"}},
		{"a placeholder is never empty", `a (.+?) b`, "a  b", nil},
		{"the opening is the last before the rest", `view (.+?) not found`, "view refresh: view v not found",
			[]string{"v"}},
		{"a match within one line is preferred", `column (.+?) of (.+?) shrank`,
			"column a of t grew\ncolumn b of u shrank", []string{"b", "u"}},
		{"blank lines may be gone", "errors:\n\n(.+?) first", "errors:\nthe first", []string{"the"}},
		{"and causes indented", `one\ntwo`, "one\n    two", []string{}},
		{"but lines are not joined", "one\ntwo", "one two", nil},
		{"a regexp's trailing placeholder", `code \d+: (.+?)`, "code 7: the rest", []string{"the rest"}},
		{"a regexp's unused group", `(a)?bc(d)`, "bcd", []string{"", "d"}},
	} {
		if got := capturesOf(t, c.pattern, c.text); !slices.Equal(got, c.want) || (got == nil) != (c.want == nil) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestUnusablePatterns(t *testing.T) {
	for _, pattern := range []string{"(.+?)", "(.+?) (.+?)", ".*", "a|", " ", "(oops", `(?=x)`} {
		if _, err := Required(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

// Whatever the pattern, a match lies inside the text and holds one of its required literals.
func FuzzFind(f *testing.F) {
	f.Add("a (.+?) b", "xa  y b")
	f.Add("(.+?)\n\nb(.+?)", "a\n b c")
	f.Add(`(?:foo|ba+r)\d(x)?`, "baar1")
	f.Add("a(.+?)\nb\n(.+?)", "ax \n\nb\n\nc")
	for _, pattern := range []string{
		`(.+?) is \(gone\)`, "a \r\n\n  longer line\n", `(.+?)(.+?)x`, `one|other`, `(`, "",
	} {
		f.Add(pattern, "the other x is (gone), a\nlonger line")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		required, err := Required(pattern)
		if err != nil {
			return
		}
		p := Parse(pattern)
		fixed, captures := p.Find(text, 0, nil, nil)
		if len(fixed) == 0 {
			re, err := regexp.Compile(pattern)
			if err == nil && !strings.Contains(pattern, "\ufffd") && re.MatchString(text) &&
				!strings.Contains(text, "\n") {
				t.Fatal("the regexp matches")
			}
			return
		}
		for _, span := range append(fixed, captures...) {
			_ = text[span.Start:span.End]
		}
		if len(captures) != len(p.Groups) {
			t.Fatalf("%d captures for %d groups", len(captures), len(p.Groups))
		}
		inText := func(literal string) bool { return strings.Contains(text, literal) }
		if required != nil && !slices.ContainsFunc(required, inText) {
			t.Fatalf("none of %q is in the text", required)
		}
	})
}

func FuzzLinesOfAPiece(f *testing.F) {
	for _, text := range []string{"", " one ", "\n", "\na\n", " a \t\r\n\n  b \n c "} {
		f.Add(text)
	}
	lineBreak := regexp.MustCompile(`[ \t\r]*\n[ \t\r\n]*`)
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := appendLines(nil, text), lineBreak.Split(text, -1); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	})
}
