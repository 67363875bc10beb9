package scan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sidenote/cmd/sidenote-extract/internal/syntax"
)

// A template is the text that an expression makes.
type template struct {
	pieces []piece
	line   int
}

// A piece is fixed text, or a placeholder as the message spells it.
type piece struct {
	text string
	// name is set for a placeholder.
	name string
}

func placeholder(name string) piece { return piece{text: "{" + name + "}", name: name} }

func literal(t syntax.Token) template {
	result := template{line: t.Line}
	for _, part := range t.Parts {
		if part.Interpolated {
			result.pieces = append(result.pieces, placeholder(nameOf(part.Text)))
		} else {
			result.pieces = append(result.pieces, piece{text: part.Text})
		}
	}
	return result
}

var (
	colour           = regexp.MustCompile("\x1b\\[[0-9;]*m")
	namedPlaceholder = regexp.MustCompile(`^\{[A-Za-z_]\w*[:}]`)
)

// message spells the template as patterns.PatternOf reads it. It gives a name
// for each group of the pattern, unless the message already does.
func (t template) message() (message string, names []string) {
	var text strings.Builder
	braces := strings.NewReplacer("{", "{{", "}", "}}")
	afterPlaceholder, named := false, true
	for _, p := range t.pieces {
		if p.name == "" {
			fixed := colour.ReplaceAllString(strings.ToValidUTF8(p.text, "\ufffd"), "")
			text.WriteString(braces.Replace(fixed))
			afterPlaceholder = afterPlaceholder && fixed == ""
			continue
		}
		text.WriteString(p.text)
		name := p.name
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprint(p.name, "_", n)
		}
		named = named && !afterPlaceholder && name == p.name && namedPlaceholder.MatchString(p.text)
		if !afterPlaceholder {
			names = append(names, name)
		}
		afterPlaceholder = true
	}
	if named {
		names = nil
	}
	return strings.TrimSpace(text.String()), names
}

// fixed gives the fixed text with a NUL for each placeholder.
func (t template) fixed() string {
	var text strings.Builder
	for _, p := range t.pieces {
		if p.name == "" {
			text.WriteString(p.text)
		} else {
			text.WriteByte(0)
		}
	}
	return colour.ReplaceAllString(text.String(), "")
}

// hasEnoughFixedText says whether the template has enough fixed text to match on.
func (t template) hasEnoughFixedText() bool {
	return slices.ContainsFunc(strings.Split(t.fixed(), "\x00"), func(run string) bool {
		run = strings.TrimSpace(run)
		return len(run) >= 4 && strings.ContainsFunc(run, unicode.IsLetter)
	})
}

// The syntaxes of format strings. The first group of each is the argument
// that a placeholder refers to; a match of one doubled character is an escape.
var (
	braceFormat  = regexp.MustCompile(`\{\{|\}\}|\{\s*([\w.#]*)\s*(?:[:,][^{}]*)?\}`)
	printfFormat = regexp.MustCompile(`%%|%()[-+#0]*[\d*]*(?:\.[\d*]+)?[hlzjt]*[diuxXfgescp]`)
)

// expand turns the placeholders of a format string into pieces. argument names
// the value at a position.
func (t template) expand(format *regexp.Regexp, argument func(position int) string) template {
	result, next := template{line: t.line}, 0
	for _, p := range t.pieces {
		if p.name != "" {
			result.pieces = append(result.pieces, p)
			continue
		}
		done := 0
		for _, at := range format.FindAllStringSubmatchIndex(p.text, -1) {
			spelt := p.text[at[0]:at[1]]
			found := piece{text: spelt[:1]}
			if at[2] >= 0 {
				reference, position := p.text[at[2]:at[3]], next
				found = piece{text: spelt, name: strings.TrimPrefix(reference, "r#")}
				if reference == "" {
					next++
					found.name = argument(position)
				} else if _, err := fmt.Sscanf(reference, "%d", &position); err == nil {
					found.name = argument(position)
				}
				found.name = cmp.Or(found.name, "value")
				if format == printfFormat {
					found = placeholder(found.name)
				}
			}
			result.pieces = append(result.pieces, piece{text: p.text[done:at[0]]}, found)
			done = at[1]
		}
		result.pieces = append(result.pieces, piece{text: p.text[done:]})
	}
	return result
}
