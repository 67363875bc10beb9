package builtin

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// sameAdvice compares what parseAdvice gave with what the TOML library's decoder gives.
func sameAdvice(t *testing.T, name string, parsed, decoded adviceFile) {
	t.Helper()
	if len(parsed.Advice)+len(decoded.Advice) == 0 {
		parsed.Advice = decoded.Advice // empty or nil
	}
	if len(parsed.Records)+len(decoded.Records) == 0 {
		parsed.Records = decoded.Records
	}
	if len(parsed.Names)+len(decoded.Names) == 0 {
		parsed.Names = decoded.Names
	}
	if !reflect.DeepEqual(parsed, decoded) {
		t.Errorf("%s: parseAdvice and the decoder differ", name)
	}
}

func TestAdviceIsParsedAsTheDecoderReadsIt(t *testing.T) {
	err := eachFile("advice", func(name, _ string) error {
		var decoded adviceFile
		if err := readTOML(name, &decoded); err != nil {
			return err
		}
		text, err := files.ReadFile(name)
		if parsed, ok := parseAdvice(text); ok {
			sameAdvice(t, name, parsed, decoded)
		} else {
			t.Errorf("%s has a key or a spelling that parseAdvice does not know, which slows every start", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFactsAreReadAsTheDecoderReadsThem(t *testing.T) {
	err := eachFile("facts", func(name, _ string) error {
		text, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		err = readLines(name, func(l line) error {
			var want Fact
			if err := decoder.Decode(&want); err != nil {
				return err
			}
			got, err := l.fact()
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
			return err
		})
		if decoder.More() {
			t.Errorf("%s: not all lines were read", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestParseAdviceLeavesTheUnusualToTheDecoder(t *testing.T) {
	for _, text := range []string{
		"[[record]]\nstep = ['a typo']",
		"[[record]]\nslugs = ['only in advice']",
		"[[record]]\nsteps = 'no list'",
		"[[record]]\nsteps = [1]",
		"[[record]]\nseverity = 'dire'",
		"[[record]]\ngeneric = 'true'",
		"[[record]]\ncause = 'unclosed",
		"[[record]]\nmessages = { a = 'b' }",
		"[[record]]\nmessages.a.b = 'c'",
		"[[record]]\n[record.messages]\na = 'b'",
		"messages.a = 'outside a table'",
		"[record]",
		"[[names]]",
	} {
		if _, ok := parseAdvice([]byte(text)); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseAdvice(f *testing.F) {
	const sample = `wrappers = ["w"]
generic = []
ignore = ['i'] # a comment
[[advice]]
slugs = ["a", "b"]
messages."c" = "tab\t \u00e9 {x}"
cause = """
two \
  lines"""
generic = false
[names]
a = ["fault", "Title"]
[[record]]
slug = 'd'
message = '''it's'''
severity = "Warn"
steps = [
  "one", # why
]
`
	f.Add(sample)
	f.Add(strings.ReplaceAll(sample, "\n", "\r\n"))
	f.Fuzz(func(t *testing.T, text string) {
		var decoded adviceFile
		if parsed, ok := parseAdvice([]byte(text)); ok && decodeTOML([]byte(text), &decoded) == nil {
			sameAdvice(t, text, parsed, decoded)
		}
	})
}
