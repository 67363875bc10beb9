package scan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sidenote/cmd/sidenote-extract/internal/syntax"
)

// A template is the text that an expression makes. The text has one [syntax.Hole] for each placeholder.
type template struct {
	text         string
	placeholders []placeholder
	line         int
}

// A placeholder has a name, and a spelling in the message.
type placeholder struct{ name, spelt string }

func placeholderFor(name string) placeholder { return placeholder{name, "{" + name + "}"} }

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func literal(t syntax.Token) template {
	result := template{text: colour.ReplaceAllString(strings.ToValidUTF8(t.Value, "\ufffd"), ""), line: t.Line}
	expressions := make([]string, strings.Count(result.text, syntax.Hole)) // the source may hold that character too
	copy(expressions, t.Expressions)
	for _, expression := range expressions {
		result.placeholders = append(result.placeholders, placeholderFor(nameOf(expression)))
	}
	return result
}

var namedPlaceholder = regexp.MustCompile(`^\{[A-Za-z_]\w*[:}]`)

// message spells the template as patterns.PatternOf reads it. It gives a name
// for each group of the pattern, unless the message already does.
func (t template) message() (message string, names []string) {
	fixed := strings.Split(strings.NewReplacer("{", "{{", "}", "}}").Replace(t.text), syntax.Hole)
	parts, named := []string{fixed[0]}, true
	for i, p := range t.placeholders {
		parts = append(parts, p.spelt, fixed[i+1])
		if i > 0 && fixed[i] == "" { // neighbours are one group
			named = false
			continue
		}
		name := p.name
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprint(p.name, "_", n)
		}
		names, named = append(names, name), named && name == p.name && namedPlaceholder.MatchString(p.spelt)
	}
	if named {
		names = nil
	}
	return strings.TrimSpace(strings.Join(parts, "")), names
}

// hasEnoughFixedText says whether the template has enough fixed text to match on.
func (t template) hasEnoughFixedText() bool {
	return slices.ContainsFunc(strings.Split(t.text, syntax.Hole), func(run string) bool {
		run = strings.TrimSpace(run)
		return len(run) >= 4 && strings.ContainsFunc(run, unicode.IsLetter)
	})
}

// The syntaxes of format strings. The first group of each is the argument that a placeholder refers to.
// They also match their escapes, and the holes that a text has already.
var (
	braceFormat  = regexp.MustCompile(`\x{fffc}|\{\{|\}\}|\{\s*([\w.#]*)\s*(?:[:,][^{}\x{fffc}]*)?\}`)
	printfFormat = regexp.MustCompile(`\x{fffc}|%%|%()[-+#0]*[\d*]*(?:\.[\d*]+)?[hlzjt]*[diuxXfgescp]`)

	constantPlaceholder = regexp.MustCompile(`^\{[A-Z][A-Z_\d]+\}$`)
)

// expand reads the template as a format string with these arguments. A known constant gives its text.
func (t template) expand(format *regexp.Regexp, arguments []syntax.Tokens, known map[string][]template) template {
	result, earlier, next := template{line: t.line}, t.placeholders, 0
	result.text = format.ReplaceAllStringFunc(t.text, func(spelt string) string {
		p := placeholder{strings.TrimPrefix(format.FindStringSubmatch(spelt)[1], "r#"), spelt}
		var position int
		switch _, notNumbered := fmt.Sscanf(p.name, "%d", &position); {
		case spelt == "{{" || spelt == "}}" || spelt == "%%":
			return spelt[:1]
		case constantPlaceholder.MatchString(spelt) && len(known[p.name]) == 1:
			result.placeholders = append(result.placeholders, known[p.name][0].placeholders...)
			return known[p.name][0].text
		case spelt == syntax.Hole:
			p, earlier = earlier[0], earlier[1:]
		case format == printfFormat:
			p, next = placeholderFor(nameAt(arguments, next)), next+1
		case p.name == "":
			p.name, next = nameAt(arguments, next), next+1
		case notNumbered == nil:
			p.name = nameAt(arguments, position)
		}
		result.placeholders = append(result.placeholders, p)
		return syntax.Hole
	})
	return result
}
