package redact

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "sidenote/test/seeded"
)

// A style is how one language prints values.
type style struct {
	name string
	// text prints a string, and field a name with its value.
	text  func(string) string
	field func(name, value string) string
	// records and lists have an opening and a closing each. Wrappers count as lists.
	records, lists [][2]string
	// lines is set if each item has a line, and trailingComma if the last has a comma too.
	lines, trailingComma bool
	// punctuation is what a password may have. A language that prints no quotes cannot delimit every password.
	punctuation string
}

func styles() []style {
	const all = " \"'`\\()[]{}<>,;:=&%+!\n"
	between := func(sign string, quote func(string) string) func(string, string) string {
		return func(name, value string) string { return quote(name) + sign + value }
	}
	bare := func(text string) string { return text }
	rust := style{name: "Rust", text: strconv.Quote, field: between(": ", bare), trailingComma: true, punctuation: all,
		records: [][2]string{{"Login { ", " }"}, {"Some(Row { ", " })"}},
		lists:   [][2]string{{"[", "]"}, {"(", ")"}, {"Some(", ")"}, {"Ok(", ")"}, {"Err(", ")"}, {"{", "}"}}}
	json := style{name: "JSON", text: strconv.Quote, field: between(":", strconv.Quote), punctuation: all,
		records: [][2]string{{"{", "}"}}, lists: [][2]string{{"[", "]"}}}
	js := style{name: "JavaScript", text: inspect, field: between(": ", bare),
		punctuation: strings.ReplaceAll(all, "`", ""), // so that one kind of quote is left to print it in
		records:     [][2]string{{"{ ", " }"}, {"Row { ", " }"}, {"[Object: null prototype] { ", " }"}},
		lists:       [][2]string{{"[ ", " ]"}, {"Set(2) { ", " }"}, {"Promise { ", " }"}, {"Rows(2) [ ", " ]"}}}
	csharp := style{name: "C#", text: bare, field: between(" = ", bare), punctuation: " ,;:&%+!",
		records: [][2]string{{"Login { ", " }"}, {"{ ", " }"}}, lists: [][2]string{{"(", ")"}, {"[", "]"}}}
	rustMap, jsMap := rust, js
	rustMap.field, rustMap.records = between(": ", strconv.Quote), json.records
	jsMap.field, jsMap.records = between(" => ", inspect), [][2]string{{"Map(3) { ", " }"}}
	result := []style{csharp}
	for _, s := range []style{rust, rustMap, json, js, jsMap} {
		result = append(result, s)
		s.lines = true
		result = append(result, s)
	}
	return result
}

// inspect quotes as JavaScript does, with the first kind of quote that the text lacks.
func inspect(text string) string {
	text = strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(text)
	quote := "'"
	for _, other := range []string{`"`, "`"} {
		if strings.Contains(text, quote) {
			quote = other
		}
	}
	return quote + text + quote
}

func (s *style) group(t *rapid.T, kinds [][2]string, items []string) string {
	brackets := rapid.SampledFrom(kinds).Draw(t, "brackets")
	if !s.lines {
		return brackets[0] + strings.Join(items, ", ") + brackets[1]
	}
	inside := strings.ReplaceAll("\n"+strings.Join(items, ",\n"), "\n", "\n    ")
	if s.trailingComma {
		inside += ","
	}
	return strings.TrimSpace(brackets[0]) + inside + "\n" + strings.TrimSpace(brackets[1])
}

// record puts a field among others. Next gives each of those its value.
func (s *style) record(t *rapid.T, field string, next func() string) string {
	var fields []string
	for range rapid.IntRange(0, 2).Draw(t, "before") {
		fields = append(fields, s.field("name", s.text(next())))
	}
	fields = append(fields, field)
	for range rapid.IntRange(0, 2).Draw(t, "after") {
		fields = append(fields, s.field(rapid.SampledFrom([]string{"zone", "value"}).Draw(t, "name"), s.text(next())))
	}
	return s.group(t, s.records, fields)
}

// nest puts a value inside up to four records and lists.
func (s *style) nest(t *rapid.T, value string, next func() string) string {
	for range rapid.IntRange(0, 4).Draw(t, "depth") {
		if rapid.Bool().Draw(t, "record") {
			value = s.record(t, s.field("inner", value), next)
		} else if rapid.Bool().Draw(t, "alone") {
			value = s.group(t, s.lists, []string{value})
		} else {
			value = s.group(t, s.lists, []string{s.text(next()), value})
		}
	}
	return value
}

func TestAPasswordUnderASecretKeyNeverComesOutAndTheFieldsBesideItStay(t *testing.T) {
	keys := strings.Fields("password Password newPassword api_key apiKeys client_secret credentials pass_hash secret")
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range styles() {
			// Only passwords have a Q.
			middle := rapid.StringOfN(rapid.RuneFrom([]rune("Qa7"+s.punctuation)), 0, 6, -1)
			password := func() string { return "Q" + middle.Draw(t, "password") + "Q" }
			var beside []string
			neighbour := func() string {
				beside = append(beside, fmt.Sprintf("kept %d.", len(beside)))
				return beside[len(beside)-1]
			}
			secret := s.field(rapid.SampledFrom(keys).Draw(t, "key"), s.nest(t, s.text(password()), password))
			text := s.nest(t, s.record(t, secret, neighbour), neighbour)
			for range rapid.IntRange(0, 2).Draw(t, "escapes") {
				text = `{"body":` + strconv.Quote(text) + "}"
			}
			text = "cannot save " + text + " " + neighbour()
			got := Text(text, nil)
			if strings.Contains(got, "Q") {
				t.Fatalf("%s: a password came out of\n%s\nas\n%s", s.name, text, got)
			}
			for _, kept := range beside {
				if !strings.Contains(got, kept) {
					t.Fatalf("%s: %q is gone from\n%s\nin\n%s", s.name, kept, text, got)
				}
			}
			text = text[:rapid.IntRange(0, len(text)).Draw(t, "end")]
			if got := Text(text, nil); strings.Contains(got, "Q") {
				t.Fatalf("%s: a password came out of the unfinished\n%s\nas\n%s", s.name, text, got)
			}
		}
	})
}
