package template

import (
	"strings"
	"testing"
)

func FuzzNeedle(f *testing.F) {
	f.Add("a table `t` does not exist", "` does not")
	f.Add("xxx xa xaX", "xaX")
	f.Add("short", "longer words")
	f.Add("Z at the start", "at Z")
	f.Fuzz(func(t *testing.T, text, words string) {
		if words == "" {
			return
		}
		if got, want := newNeedle(words).index(text), strings.Index(text, words); got != want {
			t.Errorf("%q is at %d of %q, not %d", words, want, text, got)
		}
	})
}
