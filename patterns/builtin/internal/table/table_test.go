package table

import (
	"reflect"
	"strings"
	"testing"

	"sidenote/patterns"
)

func FuzzRead(f *testing.F) {
	f.Add("plain")
	f.Add("=1")
	f.Add(`"quoted" at the start`)
	f.Add("a tab\tand two\r\nlines")
	f.Add(Write([]patterns.Record{{Slug: "a", Tags: []string{"b"}}}))
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Read(text) // any text may be refused, but none may cause a panic
		r := patterns.Record{
			Slug: text, Documentation: "long enough to be shared" + text, Solutions: []string{text, "", "another step"},
			Generic: new(text == "plain"), LineNumber: len(text), Severity: patterns.Critical,
			SchemaVersion: patterns.SchemaVersion, Builtin: true,
		}
		want := []patterns.Record{r, {SchemaVersion: patterns.SchemaVersion, Builtin: true}, r}
		for _, lineEnd := range []string{"\n", "\r\n"} { // as git may check it out
			got, err := Read(strings.ReplaceAll(Write(want), "\n", lineEnd))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%v\ngot  %+v\nwant %+v", err, got, want)
			}
		}
	})
}

func TestADamagedTableIsRefused(t *testing.T) {
	sound := Write([]patterns.Record{{Slug: "first"}})
	for _, damaged := range []string{
		sound + "<<<<<<< HEAD\n", sound[:len(sound)-4], strings.Replace(sound, "first", "=1", 1),
		strings.Replace(sound, "first", `"open`, 1),
	} {
		if _, err := Read(damaged); err == nil {
			t.Errorf("%q was read", damaged)
		}
	}
}
