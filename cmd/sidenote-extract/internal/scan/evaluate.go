package scan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sidenote/cmd/sidenote-extract/internal/syntax"
)

var (
	// conversion is the methods that keep a string's text.
	conversion = regexp.MustCompile(
		`^(into\w*|to_string|to_owned|as_str|as_ref|clone|c_str|trim\w*|red|yellow|bold|dimmed)$`)
	// passThrough is the calls that give back their argument's text.
	passThrough = regexp.MustCompile(
		`^(|Some|TEXT|FString|std::string|(String|Box|Cow|Utf8Bytes)::(from|from_static|new|Borrowed|Owned))$`)
)

// evaluate gives the texts that an expression can make: none if it is not
// known to be text, several if it branches.
func (f *file) evaluate(ts syntax.Tokens) (texts []template) {
	ts = undecorated(ts)
	first, last := ts.At(0), ts.At(-1)
	switch {
	case len(ts) == 0:
	case first.Text == "if" || len(ts) == 1 && first.Text == "{":
		for _, t := range ts {
			if t.Text == "{" {
				texts = append(texts, f.evaluate(lastStatement(t.Inner))...)
			}
		}
	case first.Text == "match":
		for _, arm := range last.Inner.Split("=>") {
			if arm[0].Text == "{" {
				texts = append(texts, f.evaluate(arm[:1])...)
			} else if comma := arm.Index(","); comma > 0 {
				texts = append(texts, f.evaluate(arm[:comma])...)
			}
		}
	case f.language != syntax.Rust && ts.Index("?", "??", "||") > 0:
		if branches := ts.Split("?", ":", "??", "||"); slices.ContainsFunc(branches, hasString) {
			for _, branch := range branches[1:] {
				texts = append(texts, f.evaluate(branch)...)
			}
		}
	case ts.Index("+", "<<") > 0:
		return f.concatenate(ts.Split("+", "<<"))
	case len(ts) == 1 && first.Kind == syntax.Word:
		return f.variables[first.Text]
	case len(ts) == 1 && first.Kind == syntax.String:
		return []template{literal(first)}
	case !slices.ContainsFunc(ts, func(t syntax.Token) bool { return t.Kind != syntax.String }):
		return f.concatenate(slices.Collect(slices.Chunk(ts, 1)))
	case last.Kind == syntax.Group:
		if callee, start := calleeOf(ts[:len(ts)-1]); start == 0 {
			return f.evaluateCall(callee, last)
		}
	}
	return texts
}

func hasString(ts syntax.Tokens) bool {
	return slices.ContainsFunc(ts, func(t syntax.Token) bool { return t.Kind == syntax.String })
}

// undecorated strips what does not change an expression's text: a reference, a closure's
// head, an argument's label, conversions.
func undecorated(ts syntax.Tokens) syntax.Tokens {
	for {
		switch first := ts.At(0).Text; {
		case first == "&" || first == "*" || first == "move" || first == "||" || first == "return":
			ts = ts[1:]
		case first == "|" && ts[1:].Index("|") >= 0:
			ts = ts[ts[1:].Index("|")+2:]
		case ts.At(1).Text == "=>", ts.At(1).Text == ":" && ts[0].Kind == syntax.Word:
			ts = ts[2:]
		case ts.At(-1).Text == "(" && ts.At(-3).Text == "." && conversion.MatchString(ts.At(-2).Text):
			ts = ts[:len(ts)-3]
		default:
			return ts
		}
	}
}

func lastStatement(block syntax.Tokens) syntax.Tokens {
	statements := block.Split(";")
	if len(statements) == 0 {
		return nil
	}
	return statements[len(statements)-1]
}

func (f *file) evaluateCall(callee string, group syntax.Token) []template {
	arguments := group.Inner.Split(",")
	switch name := lastName(callee); {
	case name == "format!" || name == "format_args!" || name == "Format" || callee == "std::format":
		return f.format(braceFormat, arguments)
	case name == "Printf":
		return f.format(printfFormat, arguments)
	case name == "concat!":
		return f.concatenate(arguments)
	case len(arguments) == 1 && group.Text == "(" && passThrough.MatchString(callee):
		return f.evaluate(arguments[0])
	}
	return nil
}

// concatenate joins operands, of which any that is not one known text is a placeholder.
func (f *file) concatenate(operands []syntax.Tokens) []template {
	var joined template
	var text strings.Builder
	for _, operand := range operands {
		part := template{text: syntax.Hole, placeholders: []placeholder{placeholderFor(nameOfTokens(operand))}}
		isVariable := len(operand) == 1 && operand[0].Kind == syntax.Word
		if operand.At(-1).Text == "endl" {
			part = template{text: "\n"}
		} else if texts := f.evaluate(operand); len(texts) == 1 && !isVariable {
			part = texts[0]
		}
		text.WriteString(part.text)
		joined.text, joined.line = text.String(), cmp.Or(joined.line, part.line)
		joined.placeholders = append(joined.placeholders, part.placeholders...)
	}
	if joined.line == 0 {
		return nil
	}
	return []template{joined}
}

// format evaluates a format string, followed by its arguments.
func (f *file) format(placeholders *regexp.Regexp, arguments []syntax.Tokens) []template {
	if len(arguments) == 0 {
		return nil
	}
	texts := f.evaluate(arguments[0])
	if len(texts) != 1 || undecorated(arguments[0]).At(-1).Kind == syntax.Word {
		return texts
	}
	text := texts[0].expand(placeholders, arguments[1:], f.variables)
	if text.text != syntax.Hole {
		return []template{text}
	}
	// The format is only "{}", so the text is that of its argument.
	if len(arguments) > 1 {
		return f.evaluate(arguments[1])
	}
	return f.variables[text.placeholders[0].name]
}
