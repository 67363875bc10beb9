package export

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sidenote/annotator/internal/dialect"
)

const (
	entry     = "2026-03-01T10:00:00.123456Z ERROR crates/core/src/lib.rs:3: "
	maxRow    = 200
	maxRecord = 400
)

// A transcript drives a reader as the framer does, and notes what comes out.
type transcript struct {
	Reader
	items    []string
	messages []string
	offsets  []int64
}

func newTranscript() *transcript {
	t := new(transcript)
	t.Reader = Reader{MaxRow: maxRow, MaxRecord: maxRecord, Emit: t.emit}
	return t
}

func (t *transcript) emit(r Record) {
	switch {
	case r.Kind == dialect.SpreadJSON:
		t.note(r.At.Offset, "broken off", "")
	case r.InExport:
		t.messages = append(t.messages, strings.Clone(r.Text))
		t.note(r.At.Offset, "record", strings.Join(append(strings.Fields(r.Writer), r.Text), "|"))
	default:
		t.note(r.At.Offset, "text", r.Text)
	}
}

func (t *transcript) note(offset int64, kind, text string) {
	t.items, t.offsets = append(t.items, fmt.Sprintf("%d %s: %s", offset, kind, text)), append(t.offsets, offset)
}

func (t *transcript) line(text string, offset int64) {
	if t.InDocument() {
		t.ContinueDocument(text, offset)
		return
	}
	if offset == 0 {
		t.Detect(text)
	}
	if !t.Read(&Record{Text: dialect.TrimEnd(text), Stored: text, At: Position{Offset: offset}}, false) {
		t.note(offset, "plain", text)
	}
}

// read checks after each line that memory is bounded, and that nothing comes out from before a safe offset.
func read(t *testing.T, text string) *transcript {
	out := newTranscript()
	var offset, safe int64
	check := func() {
		if len(out.offsets) > 0 && slices.Min(out.offsets) < safe {
			t.Fatalf("%q: %d was safe, and then came %q", text, safe, out.items)
		}
		if out.Held()-out.partialBytes() > maxRow+maxRecord {
			t.Fatalf("%q: %d bytes are held", text, out.Held())
		}
		out.offsets = nil
	}
	for line := range strings.Lines(text) {
		out.line(strings.TrimSuffix(line, "\n"), offset)
		check()
		offset += int64(len(line))
		safe = out.Safe(Position{Offset: offset}).Offset
	}
	out.Flush(false)
	check()
	if out.Held() != 0 || out.Safe(Position{Offset: offset}).Offset != offset {
		t.Fatalf("%q: something is held after Flush", text)
	}
	return out
}

func TestReader(t *testing.T) {
	long := strings.Repeat("x", maxRow)
	commas := strings.Repeat(",", maxColumns)
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"quoted cells", "pod;log\n\"a;b\";\"c \"\"d\"\"\"", []string{`8 record: a;b|c "d"`}},
		{"a cell of two lines", "id,log\n1,\"a\nb\"\n2,c", []string{"7 record: a\nb", "15 record: c"}},
		{"a table that never quotes", "id\tlog\n1\ta 5\" disk\n2\t\"b\" failed",
			[]string{`7 record: a 5" disk`, `19 record: "b" failed`}},
		{"a stray quote beside a quoted cell", "pod,log\n\"a,b\",a 5\" disk", []string{`8 record: a,b|a 5" disk`}},
		{"a row of another width", "id,log\n1,a,b\n2,c", []string{"7 plain: 1,a,b", "13 record: c"}},
		{"a row that never ends", "id,log\n1,\"a\nb", []string{"7 text: 1,\"a\nb"}},
		{"a broken row of two lines", "id,log\n\"a\nb\"c,d", []string{"7 text: \"a\nb\"c,d"}},
		{"a row past its limit", "id,log\n1,\"a\n" + long + "\n2,b",
			[]string{"7 text: 1,\"a\n" + long, "213 record: b"}},
		{"many separators in a cell", "id,log\n1,\"" + commas + `"`, []string{"7 record: " + commas}},
		{"too many cells", `"log"` + commas, []string{`0 plain: "log"` + commas}},
		{"an array that is resumed", `,{"ts":1772359209,"log":"a"},{"log":"b"}]}`,
			[]string{"1 record: a", "29 record: b"}},
		{"fields and values", `{"results":[[{"field":"@message","value":"a"},{"field":"host","value":"b"}]]}`,
			[]string{"12 record: b|a"}},
		{"JSON without records", "{\n\"a\": 1\n}", []string{"0 text: {", `2 text: "a": 1`, "9 text: }"}},
		{"JSON that breaks off", `[{"log":"a"},{"log": oops`,
			[]string{"1 record: a", "12 broken off: ", "21 text: oops"}},
	} {
		if got := read(t, c.text).items; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %.300q, want %.300q", c.name, got, c.want)
		}
	}
}

// inParts reads text as one long line that arrives in parts of this size.
func inParts(text string, size int) (items []string, taken int) {
	out := newTranscript()
	for part := range slices.Chunk([]byte(text), size) {
		n := out.ReadPart(string(part), int64(taken))
		if taken += n; n < len(part) {
			break
		}
	}
	out.Flush(false)
	return out.items, taken
}

func FuzzAnyText(f *testing.F) {
	for _, text := range []string{
		"time,pod,message\n1772359209,a,\"b\n\"\"c\"\"\"\n1,2,3\n", "7;" + entry + "a\n8;b\"\n",
		"id\tlog\n1\t\"a\" b\n",
		`{"a":[{"log":"b\"","host":{"name":"c"}},` + "\n" + `[1772359209,"d"]]} e`, `{"lines":["Error: a","b"]}`,
		"{\n\"ts\": 1772359209,\n\"msg\": {\"level\":\"Warn\",\"message\":\"a\"}}\n",
	} {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		read(t, text)
		got, gotTaken := inParts(text, 1+int(size))
		if want, wantTaken := inParts(text, 1+len(text)); !slices.Equal(got, want) || gotTaken != wantTaken {
			t.Errorf("got %q of %d bytes, want %q of %d", got, gotTaken, want, wantTaken)
		}
	})
}

func FuzzMessagesSurviveAnExport(f *testing.F) {
	f.Add("a, \"b\"\n\tc;", `]},{\`)
	f.Fuzz(func(t *testing.T, first, second string) {
		want := []string{first, second}
		// encoding/csv changes CRLF, encoding/json changes invalid UTF-8, and escapes must fit the limits.
		if both := first + " " + second; strings.Contains(both, "\r") || !utf8.ValidString(both) || len(both) > 50 {
			t.Skip()
		}
		const at = "1772359209"
		records := []map[string]string{{"ts": at, "log": first}, {"ts": at, "log": second}}
		compact, _ := json.Marshal(map[string]any{"events": records})
		pretty, _ := json.MarshalIndent(records, "", " ")
		exports := []string{string(compact), string(pretty)}
		for _, separator := range ",;\t" {
			var table strings.Builder
			w := csv.NewWriter(&table)
			w.Comma = separator
			_ = w.WriteAll([][]string{{"ts", "log"}, {at, first}, {at, second}})
			exports = append(exports, table.String())
		}
		for _, text := range exports {
			if got := read(t, text).messages; !slices.Equal(got, want) {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	})
}
