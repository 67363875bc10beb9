package scan

import (
	"regexp"
	"slices"

	"sidenote/cmd/sidenote-extract/internal/syntax"
)

var (
	errorImpl = regexp.MustCompile(`\bimpl\b[^{;]*?\b(?:Std)?Error\s+for\s+(\w+)|` +
		`derive\([^)]*\bError\b[^)]*\)\]\s*(?:pub\S*\s+)?(?:struct|enum)\s+(\w+)`)
	errorName = regexp.MustCompile(`Error(s|Stream)?$`)
)

func errorTypesOf(source []byte) map[string]bool {
	types := map[string]bool{}
	for _, match := range errorImpl.FindAllSubmatch(source, -1) {
		types[string(match[1])+string(match[2])] = true
	}
	return types
}

// rustItem handles an attribute or an item that needs more than the plain
// walk. It gives the number of tokens that it has dealt with.
func (f *file) rustItem(ts syntax.Tokens) int {
	switch first, second := ts[0].Text, ts.At(1); {
	case first == "#" && second.Text == "!" && testOnly(ts.At(2).Inner):
		return len(ts)
	case first == "#" && second.Text == "[":
		if testOnly(second.Inner) {
			return itemSize(ts)
		}
		if second.Inner.At(0).Text == "error" {
			f.errorAttribute(second.Inner.At(1).Inner.Split(","), ts[2:])
		}
		return 2
	case first == "const" && second.Text == "{": // evaluated by the compiler
		return 2
	case first == "const" && second.Text == "_":
		return len(statement(ts))
	case first == "macro_rules" && ts.At(2).Text == "errnos":
		f.inErrnoTable = true
		f.walk(ts.At(3).Inner)
		f.inErrnoTable = false
		return 4
	case first == "impl":
		head := upTo(ts, "{", ";")
		if at := head.Index("for"); at > 0 && head[at-1].Text == "Display" {
			name := head.At(at + 1).Text
			f.inErrorDisplay = f.errorTypes[name] || errorName.MatchString(name)
			f.block("", ts.At(len(head)).Inner)
			f.inErrorDisplay = false
			return len(head) + 1
		}
	}
	return 0
}

// itemSize counts the tokens of the item, field or statement that ts starts with.
func itemSize(ts syntax.Tokens) int {
	head := upTo(ts, "{", ";")
	comma := head.Index(",")
	if comma >= 0 && head[:comma].Index("fn", "impl", "struct", "enum", "trait", "type") < 0 {
		return comma + 1
	}
	return len(head) + 1
}

// testOnly says whether an attribute keeps its item out of a normal build.
func testOnly(attribute syntax.Tokens) bool {
	if attribute.At(0).Text == "cfg" {
		return needsTest(attribute.At(1).Inner)
	}
	path := upTo(attribute, "(", "=")
	return path.At(-1).Text == "test" || path.At(-1).Text == "bench"
}

var testFeature = regexp.MustCompile(`^(prop)?test`)

func needsTest(condition syntax.Tokens) bool {
	operands := condition.At(1).Inner.Split(",")
	switch condition.At(0).Text {
	case "test", "doctest":
		return true
	case "feature":
		return testFeature.MatchString(condition.At(2).Value)
	case "all":
		return slices.ContainsFunc(operands, needsTest)
	case "any":
		return !slices.ContainsFunc(operands, func(operand syntax.Tokens) bool { return !needsTest(operand) })
	}
	return false
}

// errorAttribute takes thiserror's message. `{0}` is named by the type of the
// field in the item that follows.
func (f *file) errorAttribute(arguments []syntax.Tokens, item syntax.Tokens) {
	if len(arguments) == 0 {
		return
	}
	values := arguments[1:]
	if len(values) == 0 {
		item = upTo(item, ",", ";", "{")
		values = item.At(-1).Inner.Split(",")
	}
	for _, text := range f.evaluate(arguments[0]) {
		f.report(thrown, "", []template{text.expand(braceFormat, values, nil)})
	}
}
