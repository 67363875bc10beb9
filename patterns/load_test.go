package patterns

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	first = `{"slug":"a","messagePattern":"first thing (.+?)","solutions":["Mend it."],` +
		`"errorCode":null,"httpStatus":null,"novel":{"x":1}}`
	second = `{"slug":"b","messagePattern":"second thing","solutions":null,"severity":null}`
	both   = "- slug: a\n  messagePattern: first thing (.+?)\n  solutions: Mend it.\n\n- slug: b\n" +
		"  messagePattern: second thing\n"
)

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadLayouts(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(first + "\n" + second)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(both)
	if err != nil {
		t.Fatal(err)
	}
	for name, files := range map[string]map[string]string{
		"envelopes": {
			"1.txt": `{"record":` + first + `,"datasetVersion":"x"}`, "deep/2": `{"record":` + second + "}",
			".hidden": "junk", ".git/x": "junk",
		},
		"array": {"x": "[\n" + first + ",\n" + second + "\n]\n"},
		"lines": {"x": "\ufeff\r\n" + first + "\r\n\r\n" + second},
		"gzip":  {"x": zipped.String()},
		"yaml":  {"x": "# mine\n" + both},
		"yaml documents": {"x": "Slug: a\nmessagepattern: first thing (.+?)\nsolutions: [Mend it.]\n---\nslug: b\n" +
			"messagePattern: second thing\n---\n"},
		"utf-16": {"x": utf16},
	} {
		records, err := Load(write(t, files))
		if err != nil || len(records) != 2 || records[0].MessagePattern != "first thing (.+?)" ||
			!slices.Equal(records[0].Solutions, []string{"Mend it."}) || records[1].Slug != "b" {
			t.Errorf("%s: %+v, %v", name, records, err)
		}
	}
}

func TestBrokenFilesNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		first + "\n\n{\"slug\":\n  oops}":          "x:4: invalid JSON: invalid character 'o'",
		"[" + first + ",\n" + second:               "x:2: invalid JSON: the file ends",
		first + "\n" + `{"slug":7}`:                `x:2: "slug" holds a value of type number, but takes string`,
		first + "\n" + `{"messagePattern":"x"}`:    `x:2: the record has no "slug"`,
		`{"slug":"a","severity":"grave"}`:          `x:1: unknown severity "grave"`,
		`{"slug":"a","schemaVersion":3}`:           "x:1: schemaVersion 3 is newer",
		"slug: a\nsolutions:\n  - Run this: now\n": `x:1: "solutions" must be a list of strings`,
		"slug: a\n\tsolutions: []\n":               "x:2: ",
		"Just some notes.\n":                       "x:1: not a record",
		"slug: a\nsolutions: [gr\xf6\xdfer]\n":     "x:2: not UTF-8",
	} {
		if _, err := Load(write(t, map[string]string{"x": text})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesPastTheirLimitAreRefused(t *testing.T) {
	zipped := func(start string, size int) string {
		var out strings.Builder
		w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
		if _, err := w.Write([]byte(start + strings.Repeat(" ", size-len(start)))); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for _, c := range [][2]string{
		{zipped(first, int(maxJSON)+1), "x: larger than the limit of 64 MiB"},
		{zipped(both, int(maxYAML)+1), "x: larger than the limit of 8 MiB"},
		{strings.Repeat("INFO: a line of some other log\n", 5000), "x:1: not a record"},
	} {
		if _, err := Load(write(t, map[string]string{"x": c[0]})); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %.200v, want %s", err, c[1])
		}
	}
	if records, err := Load(write(t, map[string]string{"x": zipped(first, int(maxYAML)+1)})); len(records) != 1 {
		t.Errorf("JSON was held to the limit of YAML: %v", err)
	}
}

func TestLaterRecordsReplaceEarlierOnes(t *testing.T) {
	records, err := decode("x", []byte(`
{"repo":"r","slug":"a","messagePattern":"one","solutions":["old"]}
{"repo":"other","slug":"a","messagePattern":"two","solutions":["other"]}
{"repo":"r","slug":"a","messagePattern":"three","solutions":["new"]}
{"repo":"r","slug":"b","messagePattern":"four","solutions":["old"]}
{"slug":"b","solutions":["overridden"]}
{"slug":"b","messagePattern":"(","solutions":["broken"]}
{"errors":[{"slug":"b","pattern":"five"},{"slug":"c","msg":"six","pattern":"six"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	catalog, problems := NewCatalog(records)
	var got []string
	for _, r := range catalog.Records() {
		got = append(got, r.MessagePattern+" "+strings.Join(r.Solutions, ""))
	}
	if want := []string{"two other", "three new", "four overridden", "six "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(problems) != 2 || problems[0].Warning || !strings.Contains(problems[1].Text, "index file") {
		t.Errorf("problems: %v", problems)
	}
}

// A record's slug comes back from a file as it went in, whatever it holds.
func FuzzDecodeKeepsASlug(f *testing.F) {
	f.Add("a \"slug\"\n]")
	f.Fuzz(func(t *testing.T, slug string) {
		slug = "a" + strings.ToValidUTF8(slug, "")
		data, err := json.Marshal([]Record{{Slug: slug}, {Slug: "b"}})
		if err != nil {
			t.Fatal(err)
		}
		records, err := decode("x", data)
		if err != nil || len(records) != 2 || records[0].Slug != slug {
			t.Fatalf("%s gave %v, %v", data, records, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{first + second, "[" + first + "]", both, "[[]]", "]", "a: &x [*x]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		records, err := decode("x", data)
		if err != nil && !strings.HasPrefix(err.Error(), "x:") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		catalog, _ := NewCatalog(records)
		if _, err := catalog.Check(Go); err != nil {
			t.Fatal(err)
		}
	})
}
