package builtin

import (
	"bufio"
	"errors"
	"fmt"
	"math"

	"github.com/valyala/fastjson"
)

// A line is one object of a generated file. Every start reads thousands, for
// which encoding/json takes several times as long.
type line struct{ *fastjson.Value }

func readLines(name string, use func(line) error) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	var parser fastjson.Parser
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, math.MaxInt)
	for lines.Scan() {
		object, err := parser.ParseBytes(lines.Bytes())
		if err == nil {
			err = use(line{object})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return lines.Err()
}

func (l line) text(key string) string { return textOf(l.Get(key)) }

func textOf(value *fastjson.Value) string { return string(value.GetStringBytes()) }

func textsOf(value *fastjson.Value) (texts []string) {
	for _, item := range value.GetArray() {
		texts = append(texts, textOf(item))
	}
	return texts
}

func (l line) fact() (f Fact, err error) {
	l.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		switch string(key) {
		case "slug":
			f.Slug = textOf(value)
		case "message":
			f.Message = textOf(value)
		case "names":
			f.Names = textsOf(value)
		case "type":
			f.Type = textOf(value)
		case "severity":
			err = f.Severity.UnmarshalText(value.GetStringBytes())
		case "file":
			f.File = textOf(value)
		case "line":
			f.Line = value.GetInt()
		case "otherFiles":
			f.OtherFiles = textsOf(value)
		case "releases":
			f.Releases = textsOf(value)
		}
	})
	if len(f.Releases) == 0 {
		return f, errors.New(f.Slug + " is in no release")
	}
	return f, err
}
