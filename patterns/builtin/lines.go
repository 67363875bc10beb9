package builtin

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/valyala/fastjson"
)

// A line is one object of a generated file. Every start reads thousands, for
// which encoding/json takes several times as long.
type line struct{ *fastjson.Value }

func readLines(name string, use func(line) error) error {
	data, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	var parser fastjson.Parser
	for text := range bytes.Lines(data) {
		object, err := parser.ParseBytes(text)
		if err == nil {
			err = use(line{object})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (l line) text(key string) string { return string(l.GetStringBytes(key)) }

func (l line) texts(key string) (texts []string) {
	for _, value := range l.GetArray(key) {
		texts = append(texts, string(value.GetStringBytes()))
	}
	return texts
}

func (l line) fact() (Fact, error) {
	f := Fact{
		Slug: l.text("slug"), Message: l.text("message"), Names: l.texts("names"), Type: l.text("type"),
		File: l.text("file"), Line: l.GetInt("line"), OtherFiles: l.texts("otherFiles"),
		Releases: l.texts("releases"),
	}
	if len(f.Releases) == 0 {
		return f, errors.New(f.Slug + " is in no release")
	}
	err := f.Severity.UnmarshalText(l.GetStringBytes("severity"))
	return f, err
}
