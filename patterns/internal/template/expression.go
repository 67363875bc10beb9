package template

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// parseExpression reads any RE2 pattern that is not a template.
func parseExpression(pattern string) *Pattern {
	tree, _ := syntax.Parse(pattern, syntax.Perl) // Required has accepted it
	if rest, ok := strings.CutSuffix(pattern, Placeholder); ok && !strings.HasSuffix(rest, `\`) {
		pattern = rest + "(.+)" // the rest of the line, not one character
	}
	return &Pattern{Groups: tree.CapNames()[1:], Fixed: fixedText(tree), compiled: regexp.MustCompile(pattern)}
}

// findExpression gives only the text's first match: a search from the middle would let ^ match there.
func (p *Pattern) findExpression(text string, from int, fixed, captures []Span) (_, _ []Span) {
	if from > 0 {
		return fixed, captures
	}
	found := p.compiled.FindStringSubmatchIndex(text)
	if found == nil {
		return fixed, captures
	}
	at := found[0]
	for group := range slices.Chunk(found[2:], 2) {
		captures = append(captures, Span{max(group[0], 0), max(group[1], 0)})
		if group[0] >= at {
			fixed, at = append(fixed, Span{at, group[0]}), group[1]
		}
	}
	return append(fixed, Span{at, found[1]}), captures
}

// selective reports whether every match needs more than "any character" and spaces.
func selective(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return strings.TrimSpace(string(re.Rune)) != ""
	case syntax.OpCharClass:
		return true
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, selective)
	case syntax.OpRepeat:
		return re.Min > 0 && selective(re.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !selective(sub) })
	default:
		return false
	}
}

// fixedText lists the literals of a match, taking the first of any alternatives.
func fixedText(re *syntax.Regexp) (pieces []string) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}
	case syntax.OpAlternate:
		return fixedText(re.Sub[0])
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			pieces = append(pieces, fixedText(sub)...)
		}
	default:
	}
	return pieces
}

// required gives literals without line breaks, at least one of which is in every match.
func required(re *syntax.Regexp) (best []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 && !slices.Contains(re.Rune, utf8.RuneError) {
			return []string{slices.MaxFunc(strings.Split(string(re.Rune), "\n"), byLength)}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if texts := required(sub); texts != nil && (best == nil || shortest(texts) > shortest(best)) {
				best = texts
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			texts := required(sub)
			if texts == nil {
				return nil
			}
			best = append(best, texts...)
		}
	default:
	}
	return best
}

func byLength(a, b string) int { return len(a) - len(b) }

func shortest(texts []string) int { return len(slices.MinFunc(texts, byLength)) }
