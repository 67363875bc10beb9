package frame

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

var pieces = []string{
	"\n", "\n", "\n", "\r", "\x00", " ", "\t", ",", ";", `"`, `\`, "{", "}", "[", "]", ":", "|", ">", "=",
	"7", "db", "é", errorLine, errorLine[:27], "Mar  1 10:00:09", "2026-03-01 10:00:08", "1772359209", " INFO",
	" ERROR: ", "Error: ", "thread 'a' panicked at a.rs:1:1:", "┌─", "message", `"message":`, `{"log":"`,
	`"stream":"a"`, `"MESSAGE":`, `[{"`, `{"ts":1772359209,"line":"a"}`, `{"level":"Warn","ts":1`,
	" stdout P ", "\x1b[2m", "[0m", "```", "\ufeff", "__CURSOR=",
}

func entriesOf(text []byte, size int) (entries []string) {
	f := New(UnknownChannel, 0, new(Budget), func(e *Entry, text string) {
		entries = append(entries, fmt.Sprint(e.Offset, e.Kind, e.Envelope, text))
	})
	for piece := range slices.Chunk(text, size) {
		f.Write(piece)
	}
	f.Close()
	return append(entries, f.Unread)
}

func TestJumbledFormsDoNotDependOnReadSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text []byte
		for range 1 + random.IntN(30) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		if got, want := entriesOf(text, 1+random.IntN(9)), entriesOf(text, len(text)); !slices.Equal(got, want) {
			t.Fatalf("%q\ngot  %q\nwant %q", text, got, want)
		}
	}
}
