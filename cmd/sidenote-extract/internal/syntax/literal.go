package syntax

import (
	"regexp"
	"strconv"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
)

// decode gives the value of a string literal.
func (b *builder) decode(node *sitter.Node) []Part {
	start, end := int(node.StartByte()), int(node.EndByte())
	literal := strings.TrimSpace(b.source[start:end])
	first, last := strings.IndexAny(literal, "\"'`"), strings.LastIndexAny(literal, "\"'`")
	if first == last {
		return nil
	}
	prefix, body := literal[:first], literal[first+1:last]

	// Each interpolation becomes a NUL, so that the text is decoded in one piece.
	var holes []string
	if node.Type() == "template_string" || strings.Contains(prefix, "$") {
		body, holes = b.cutHoles(node, start+strings.Index(b.source[start:end], prefix+literal[first:first+1])+first+1, len(body))
	}
	raw := b.language == CSharp && strings.HasPrefix(body, `""`) && !strings.Contains(prefix, "@")
	switch {
	case raw:
		body = dedent(strings.Trim(body, `"`))
	case strings.Contains(prefix, "@"):
		body = strings.ReplaceAll(body, `""`, `"`)
	case b.language == Cpp && strings.Contains(prefix, "R"):
		_, body, _ = strings.Cut(body[:max(0, strings.LastIndex(body, ")"))], "(")
	case !strings.Contains(prefix, "r"):
		body = unescape(body, b.language)
	}
	if strings.Contains(prefix, "$") && !raw {
		body = strings.NewReplacer("{{", "{", "}}", "}").Replace(body)
	}
	var parts []Part
	for i, text := range strings.SplitN(body, "\x00", len(holes)+1) {
		if i > 0 {
			parts = append(parts, Part{Text: holes[i-1], Hole: true})
		}
		parts = append(parts, Part{Text: text})
	}
	return parts
}

// cutHoles gives size bytes of source from offset with a NUL for each of the
// node's interpolations, and their expressions.
func (b *builder) cutHoles(node *sitter.Node, offset, size int) (body string, holes []string) {
	var text strings.Builder
	end := offset + size
	cursor := sitter.NewTreeCursor(node)
	defer cursor.Close()
	for ok := cursor.GoToFirstChild(); ok; ok = cursor.GoToNextSibling() {
		child := cursor.CurrentNode()
		from, to := int(child.StartByte()), int(child.EndByte())
		if kind := child.Type(); kind != "template_substitution" && kind != "interpolation" || from < offset || to > end {
			continue
		}
		hole := b.source[from:to]
		// The C# grammar counts the spaces and doubled braces before a hole as its own.
		lead := len(hole) - len(strings.TrimLeft(hole, " \t\n"))
		if braces := len(hole[lead:]) - len(strings.TrimLeft(hole[lead:], "{")); braces%2 == 1 {
			lead += braces - 1
		}
		text.WriteString(b.source[offset:from+lead] + "\x00")
		expression, _, _ := strings.Cut(strings.Trim(hole, "${} \t\n"), ":")
		holes, offset = append(holes, expression), to
	}
	return text.String() + b.source[offset:end], holes
}

// dedent removes the margin of a C# raw string, which its last line gives.
func dedent(body string) string {
	last := strings.LastIndexByte(body, '\n')
	if last < 0 {
		return body
	}
	return strings.TrimPrefix(strings.ReplaceAll(body[:last], body[last:], "\n"), "\n")
}

var escape = regexp.MustCompile(`(?s)\\(u\{[0-9a-fA-F_]+\}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|033|\n\s*|.)`)

func unescape(body string, language Language) string {
	return escape.ReplaceAllStringFunc(body, func(sequence string) string {
		code := sequence[1:]
		switch {
		case code[0] == '\n' && language == Rust:
			return ""
		case code[0] == '\n':
			return code[1:]
		case code == "033":
			return "\x1b"
		case len(code) > 2 && strings.Contains("uUx", code[:1]):
			point, err := strconv.ParseInt(strings.ReplaceAll(strings.Trim(code[1:], "{}"), "_", ""), 16, 32)
			if err != nil {
				return sequence
			}
			return string(rune(point))
		}
		if i := strings.Index("nrt0", code); i >= 0 {
			return "\n\r\t\x00"[i : i+1]
		}
		return code
	})
}
