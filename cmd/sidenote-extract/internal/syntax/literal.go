package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// decode gives the text of a string literal, and the expressions that are interpolated into it.
func decode(literal string, language Language) (_ string, expressions []string) {
	first, last := strings.IndexAny(literal, "\"'`"), strings.LastIndexAny(literal, "\"'`")
	if first == last {
		return "", nil
	}
	prefix, body := literal[:first], literal[first+1:last]
	raw := language == CSharp && strings.HasPrefix(body, `""`) && !strings.Contains(prefix, "@")
	if literal[first] == '`' {
		body, expressions = cutInterpolations(body, "${", `\$`, `\\`)
	} else if dollars := strings.Count(prefix, "$"); raw && dollars > 0 {
		body, expressions = cutInterpolations(body, strings.Repeat("{", dollars))
	} else if dollars > 0 {
		body, expressions = cutInterpolations(body, "{", "{{")
	}
	switch {
	case raw:
		body = dedent(strings.Trim(body, `"`))
	case strings.Contains(prefix, "@"):
		body = strings.ReplaceAll(body, `""`, `"`)
	case language == Cpp && strings.Contains(prefix, "R"):
		_, body, _ = strings.Cut(body[:max(0, strings.LastIndex(body, ")"))], "(")
	case !strings.Contains(prefix, "r"):
		body = unescape(body, language)
	}
	if strings.Contains(prefix, "$") && !raw {
		body = strings.NewReplacer("{{", "{", "}}", "}").Replace(body)
	}
	return body, expressions
}

// cutInterpolations replaces each interpolation with a [Hole], and gives their expressions.
// The grammar's own nodes are not used, since in C# it misses an interpolation after `{{`.
func cutInterpolations(body, opener string, escapes ...string) (text string, expressions []string) {
	var kept strings.Builder
	for body != "" {
		size := 1
		if slices.Contains(escapes, body[:min(2, len(body))]) {
			size = 2
		} else if strings.HasPrefix(body, opener) {
			size = len(opener)
			for depth := strings.Count(opener, "{"); depth > 0 && size < len(body); size++ {
				switch body[size] {
				case '{':
					depth++
				case '}':
					depth--
				}
			}
			expression, _, _ := strings.Cut(body[len(opener):size], ":")
			expressions, body = append(expressions, expression), body[size:]
			kept.WriteString(Hole)
			continue
		}
		kept.WriteString(body[:size])
		body = body[size:]
	}
	return kept.String(), expressions
}

// dedent removes the margin of a C# raw string, which its last line gives.
func dedent(body string) string {
	last := strings.LastIndexByte(body, '\n')
	if last < 0 {
		return body
	}
	return strings.TrimPrefix(strings.ReplaceAll(body[:last], body[last:], "\n"), "\n")
}

var escape = regexp.MustCompile(
	`(?s)\\(u\{[0-9a-fA-F_]+\}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|033|\n\s*|.)`)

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
