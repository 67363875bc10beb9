package ascii

import (
	"strings"
	"testing"
)

func FuzzASetTrimsAsPackageStringsDoes(f *testing.F) {
	for _, text := range []string{"", " \t", "\n a b \r", "é\xff "} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const white = " \t\r\n"
		rest := strings.TrimLeft(text, white)
		fromWhite := strings.TrimLeftFunc(text, func(r rune) bool { return !strings.ContainsRune(white, r) })
		if White.From(text) != fromWhite || White.TrimLeft(text) != rest || White.Leading(text)+rest != text ||
			White.TrimRight(text) != strings.TrimRight(text, white) {
			t.Errorf("%q is trimmed wrongly", text)
		}
	})
}

func TestClosingQuote(t *testing.T) {
	for text, want := range map[string]int{`a""`: 2, `a"b\"c"d"`: 6, `a'b"c'`: 5, `a"b\\"`: 5, `a"b\"`: -1, `a"`: -1} {
		if got := ClosingQuote(text, 1); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
