package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "sidenote/test/seeded"
)

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Clip("abcdefgh", 7), "abcd…"}, {Clip("äöü", 6), "äöü"}, {ClipMiddle("abcdefghij", 7, "..."), "ab...ij"},
		{Count(1, "line"), "1 line"}, {Count(1_002_003, "line"), "1,002,003 lines"}, {Times(1), "once"}, {Bytes(3 << 19), "1.5 MiB"},
		{ShortName(strings.Repeat("c2", 32)), "c2c2c2c2c2c2c2c2"}, {Printable("a\x1b[2J\u202e\n"), `a\x1b[2J\u202e` + "\n"},
		{Printable("a" + strings.Repeat("\u0301\u200d", 99) + "b\u0301"), "a" + strings.Repeat("\u0301\u200d", 4) + "…b\u0301"},
		{Printable("نمی\u200cشود 👩\u200d🚀 שָּׁ֑"), "نمی\u200cشود 👩\u200d🚀 שָּׁ֑"},
		{List(nil), "none"}, {List(strings.Split("abcdefghijkl", "")), "a, b, c, d, e, f, g, h, i, j and 2 more"},
		{WithDataDir("`sidenote check --deep`, `ls <data dir>`", "/a b"), "`sidenote check '/a b' --deep`, `ls '/a b'`"},
		{WithDataDir("`sidenote check` on the copy", "/a"), "`sidenote check` on the copy"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestClippedTextFitsAndStaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(5, 40).Draw(t, "limit")
		for _, got := range []string{Clip(text, limit), ClipMiddle(text, limit, " … ")} {
			if len(got) > limit || !utf8.ValidString(got) || len(text) <= limit && got != text {
				t.Fatalf("got %q", got)
			}
		}
	})
}
