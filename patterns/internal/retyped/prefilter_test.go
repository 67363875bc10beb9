package retyped

import (
	"slices"
	"testing"
)

func FuzzAppendWordsAgreesWithParse(f *testing.F) {
	for _, pattern := range []string{
		``, `Table (.+?) is \(still\) full\.`, `took (.+?)s of x(.+?), a_1`, `(.+?)(.+?) b\(\.\+\?\)c`, "one\ntwo",
		`one\ntwo`, `Größe (.+?)`, `(?i)code \d+ of mine`, `this|that`, `a\\(.+?)b`, `ab+c d`, `(.+?)* x`, `end\`,
	} {
		f.Add(pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		var want []string
		p := Parse(pattern)
		for _, w := range p.words[:p.last()+1] {
			want = append(want, w.text)
		}
		if got := AppendWords(nil, pattern); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", pattern, got, want)
		}
	})
}
