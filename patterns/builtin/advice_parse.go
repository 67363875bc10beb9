package builtin

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/pelletier/go-toml/v2/unstable"

	"sidenote/patterns"
)

// parseAdvice fills a file straight from TOML's syntax tree, with strings that share the memory of text. Every start
// reads a megabyte of advice, for which [decodeTOML] takes several times as long.
//
// It knows only the spellings that the files use. At any other, and at a mistake, it reports false and leaves the
// file to decodeTOML. A key that is given twice is found by the tests alone.
func parseAdvice(text []byte) (_ adviceFile, ok bool) {
	var p adviceParser
	p.file.Advice = make([]adviceForSlugs, 0, bytes.Count(text, []byte("[[advice]]")))
	p.file.Records = make([]adviceWithMessages, 0, bytes.Count(text, []byte("[[record]]")))
	var syntax unstable.Parser
	syntax.Reset(text)
	for syntax.NextExpression() {
		expression := syntax.Expression()
		key, subkey := p.keys(expression)
		switch {
		case expression.Kind != unstable.KeyValue && subkey == "":
			p.openTable(expression.Kind, key)
		case expression.Kind == unstable.KeyValue && subkey == "":
			p.set(key, expression.Value())
		case expression.Kind == unstable.KeyValue && key == "messages" && p.entry != nil:
			p.addMessage(subkey, expression.Value())
		default:
			p.failed = true
		}
	}
	return p.file, !p.failed && syntax.Error() == nil
}

type adviceParser struct {
	file   adviceFile
	table  string              // empty before the first
	entry  *adviceWithMessages // in [[advice]] and [[record]]
	failed bool
}

func (p *adviceParser) openTable(kind unstable.Kind, name string) {
	f := &p.file
	p.table = name
	switch {
	case kind == unstable.ArrayTable && name == "advice":
		f.Advice = append(f.Advice, adviceForSlugs{})
		p.entry = &f.Advice[len(f.Advice)-1].adviceWithMessages
	case kind == unstable.ArrayTable && name == "record":
		f.Records = append(f.Records, adviceWithMessages{})
		p.entry = &f.Records[len(f.Records)-1]
	case kind == unstable.Table && name == "names":
		f.Names, p.entry = map[string][2]string{}, nil
	default:
		p.table, p.failed = "", true
	}
}

func (p *adviceParser) set(key string, value *unstable.Node) {
	switch f := &p.file; {
	case p.table == "advice" && key == "slugs":
		f.Advice[len(f.Advice)-1].Slugs = p.texts(value)
	case p.entry != nil:
		p.setInEntry(key, value)
	case p.table == "names":
		var name [2]string
		copy(name[:], p.texts(value))
		f.Names[key] = name
	case key == "wrappers":
		f.Wrappers = p.texts(value)
	case key == "generic":
		f.Generic = p.texts(value)
	case key == "ignore":
		f.Ignore = p.texts(value)
	default:
		p.failed = true
	}
}

func (p *adviceParser) setInEntry(key string, value *unstable.Node) {
	switch a := p.entry; key {
	case "slug":
		a.Slug = p.text(value)
	case "message":
		a.Message = p.text(value)
	case "type":
		a.Type = p.text(value)
	case "fault":
		a.Fault = p.text(value)
	case "title":
		a.Title = p.text(value)
	case "cause":
		a.Cause = p.text(value)
	case "fixed_in":
		a.FixedIn = p.text(value)
	case "role":
		a.Role = patterns.Role(p.text(value))
	case "only":
		a.Only = patterns.Scope(p.text(value))
	case "tags":
		a.Tags = p.texts(value)
	case "steps":
		a.Steps = p.texts(value)
	case "examples":
		a.Examples = p.texts(value)
	case "counter_examples":
		a.CounterExamples = p.texts(value)
	case "severity":
		p.expect(value.Kind == unstable.String && a.Severity.UnmarshalText(value.Data) == nil)
	case "generic":
		p.expect(value.Kind == unstable.Bool)
		a.Generic = new(string(value.Data) == "true")
	default:
		p.failed = true
	}
}

func (p *adviceParser) addMessage(slug string, value *unstable.Node) {
	if p.entry.Messages == nil {
		p.entry.Messages = map[string]string{}
	}
	p.entry.Messages[slug] = p.text(value)
}

// keys reads `key` or `key.subkey`.
func (p *adviceParser) keys(expression *unstable.Node) (key, subkey string) {
	parts := expression.Key()
	parts.Next()
	key = view(parts.Node().Data)
	if parts.Next() {
		subkey = view(parts.Node().Data)
		p.expect(subkey != "" && parts.IsLast())
	}
	return key, subkey
}

func (p *adviceParser) text(value *unstable.Node) string {
	p.expect(value.Kind == unstable.String)
	return view(value.Data)
}

func (p *adviceParser) texts(value *unstable.Node) []string {
	p.expect(value.Kind == unstable.Array)
	texts := make([]string, 0, 4)
	for items := value.Children(); items.Next(); {
		texts = append(texts, p.text(items.Node()))
	}
	return slices.Clip(texts) // records share it, so an append must copy
}

func (p *adviceParser) expect(ok bool) { p.failed = p.failed || !ok }

// view is for bytes that never change again.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
