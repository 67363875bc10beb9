package patterns

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"sidenote/internal/yamlfile"
)

// A document is any object that a record file may hold.
type document struct {
	Record
	Solutions oneOrMore `json:"solutions"`
	Envelope  *document `json:"record"`
	Index     []struct {
		Slug, Msg, Pattern string
	} `json:"errors"`
}

// oneOrMore is a list of strings that may be typed as a single string.
type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*o = make(oneOrMore, 1)
		return json.Unmarshal(data, &(*o)[0])
	}
	if json.Unmarshal(data, (*[]string)(o)) != nil {
		return errors.New(`"solutions" must be a list of strings (in YAML, quote one that holds ": ")`)
	}
	return nil
}

var errNoRecord = errors.New("not a record: expected an object with slug, messagePattern and solutions")

type decoder struct {
	name    string
	records []Record
}

func decode(name string, data []byte) ([]Record, error) {
	d := decoder{name: name}
	if !utf8.Valid(data) {
		valid := bytes.ToValidUTF8(data, []byte{0})
		line := 1 + bytes.Count(valid[:bytes.IndexByte(valid, 0)], []byte("\n"))
		return nil, d.errorAt(line, errors.New("not UTF-8 text: save the file as UTF-8"))
	}
	read := d.readYAML
	if isJSON(data) {
		read = d.readJSON
	}
	if err := read(data); err != nil {
		return nil, err
	}
	return d.records, nil
}

func isJSON(start []byte) bool {
	start = bytes.TrimSpace(start)
	return len(start) > 0 && (start[0] == '{' || start[0] == '[')
}

func (d *decoder) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", d.name, line, err)
}

// readJSON takes any sequence of objects and arrays of objects.
func (d *decoder) readJSON(data []byte) error {
	line, counted := 1, int64(0)
	lineAt := func(offset int64) int {
		line += bytes.Count(data[counted:max(offset, counted)], []byte("\n"))
		counted = max(offset, counted)
		return line
	}
	stream := json.NewDecoder(bytes.NewReader(data))
	for inArray := false; ; {
		next := bytes.TrimLeft(data[stream.InputOffset():], ", \t\r\n")
		start := int64(len(data) - len(next))
		if len(next) == 0 && !inArray {
			return nil
		}
		if len(next) == 0 || next[0] == '[' || next[0] == ']' {
			if _, err := stream.Token(); err != nil {
				return d.errorAt(lineAt(start), jsonProblem(err))
			}
			inArray = next[0] == '['
			continue
		}
		var object json.RawMessage
		if err := stream.Decode(&object); err != nil {
			// Only a decoder that starts at the object reports an exact offset.
			var syntax *json.SyntaxError
			if errors.As(json.NewDecoder(bytes.NewReader(next)).Decode(&object), &syntax) {
				start += syntax.Offset - 1
			}
			return d.errorAt(lineAt(start), jsonProblem(err))
		}
		if err := d.add(object, lineAt(start)); err != nil {
			return err
		}
	}
}

func jsonProblem(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("invalid JSON: the file ends before this value does")
	}
	return fmt.Errorf("invalid JSON: %w", err)
}

func (d *decoder) readYAML(data []byte) error {
	documents, err := yamlfile.Parse(d.name, data)
	for _, root := range documents {
		nodes := []*yaml.Node{root}
		if root.Kind == yaml.SequenceNode {
			nodes = root.Content
		}
		for _, node := range nodes {
			if err := d.addYAML(node); err != nil {
				return err
			}
		}
	}
	return err
}

// hasManyKeys finds a mapping that is no record's. The decoder would compare each of its keys with all the others.
func hasManyKeys(node *yaml.Node) bool {
	const most = 100
	return node.Kind == yaml.MappingNode && len(node.Content) > 2*most || slices.ContainsFunc(node.Content, hasManyKeys)
}

func (d *decoder) addYAML(node *yaml.Node) error {
	var value any
	if hasManyKeys(node) {
		return d.errorAt(node.Line, errNoRecord)
	} else if err := node.Decode(&value); err != nil {
		return d.errorAt(node.Line, err)
	}
	if value == nil {
		return nil
	}
	object, err := json.Marshal(value)
	if err != nil {
		return d.errorAt(node.Line, errors.New("a value is not text: quote one that starts with { or ["))
	}
	return d.add(object, node.Line)
}

func (d *decoder) add(object []byte, line int) error {
	var doc document
	if err := json.Unmarshal(object, &doc); err != nil {
		switch mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err); {
		case object[0] != '{':
			err = errNoRecord
		case isMismatch:
			field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
			err = fmt.Errorf("%q holds a value of type %s, but takes %s", field, mismatch.Value, mismatch.Type)
		}
		return d.errorAt(line, err)
	}
	if doc.Envelope != nil {
		doc = *doc.Envelope
	}
	doc.Location, doc.Record.Solutions = fmt.Sprintf("%s:%d", d.name, line), doc.Solutions
	for _, entry := range doc.Index {
		d.records = append(d.records, Record{Repo: doc.Repo, Slug: entry.Slug, ErrorMessage: entry.Msg,
			MessagePattern: entry.Pattern, Location: doc.Location, fromIndex: true})
	}
	switch {
	case doc.Index != nil:
	case doc.Slug == "":
		return d.errorAt(line, errors.New(`the record has no "slug"`))
	case doc.SchemaVersion > SchemaVersion:
		return d.errorAt(line, fmt.Errorf("schemaVersion %d is newer than this sidenote, which reads %d",
			doc.SchemaVersion, SchemaVersion))
	default:
		d.records = append(d.records, doc.Record)
	}
	return nil
}
