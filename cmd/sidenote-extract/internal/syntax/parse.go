package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// A Language is a programming language that can be parsed. The zero value is none.
type Language uint8

// The languages.
const (
	Rust Language = iota + 1
	TypeScript
	TSX
	CSharp
	Cpp
)

var byExtension = map[string]Language{
	".rs": Rust, ".ts": TypeScript, ".mts": TypeScript, ".cts": TypeScript, ".tsx": TSX, ".cs": CSharp,
	".cpp": Cpp, ".cc": Cpp, ".cxx": Cpp, ".h": Cpp, ".hpp": Cpp,
}

var grammars = map[Language]func() *sitter.Language{
	Rust: rust.GetLanguage, TypeScript: typescript.GetLanguage, TSX: tsx.GetLanguage,
	CSharp: csharp.GetLanguage, Cpp: cpp.GetLanguage,
}

// LanguageOf tells a file's language by its extension.
func LanguageOf(name string) Language { return byExtension[strings.ToLower(path.Ext(name))] }

// Parse gives the token tree of a source file. A local syntax error is
// tolerated; a file whose brackets or quotes do not pair up is refused.
func Parse(language Language, source []byte) (Tokens, error) {
	if bytes.HasPrefix(source, []byte("\xff\xfe")) || bytes.HasPrefix(source, []byte("\xfe\xff")) {
		return nil, errors.New("the file is UTF-16: save it as UTF-8")
	}
	source = bytes.ReplaceAll(bytes.TrimPrefix(source, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	if language == Cpp {
		source = exposeMacros(source)
	}
	tokens, err := parse(language, source)
	if err != nil && (language == Cpp || language == CSharp) {
		// The branches of an #if may each open the same bracket.
		return parse(language, firstBranches(source))
	}
	return tokens, err
}

func parse(language Language, source []byte) (Tokens, error) {
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammars[language]())
	tree, err := parser.ParseCtx(context.Background(), nil, source)
	if err != nil {
		return nil, fmt.Errorf("parse: %w", err)
	}
	defer tree.Close()
	cursor := sitter.NewTreeCursor(tree.RootNode())
	defer cursor.Close()

	b := builder{language: language, source: string(source), line: 1, open: []Token{{}}}
	for b.err == nil {
		if b.visit(cursor.CurrentNode()) && cursor.GoToFirstChild() {
			continue
		}
		for !cursor.GoToNextSibling() {
			if !cursor.GoToParent() {
				return b.finish()
			}
		}
	}
	return nil, b.err
}

// visit takes a literal or a comment whole, and says whether the node's children may hold a literal or a comment. Plain
// code is left to [builder.code], which is much quicker than a call into C for each leaf.
func (b *builder) visit(node *sitter.Node) (descend bool) {
	start, end := int(node.StartByte()), int(node.EndByte())
	if end > len(b.source) || end <= b.offset || !strings.ContainsAny(b.source[start:end], "\"'`/") {
		return false
	}
	if start < b.offset || !node.IsNamed() {
		return true
	}
	switch node.Type() {
	case "string_literal", "raw_string_literal", "verbatim_string_literal", "string", "template_string",
		"interpolated_string_expression":
		b.code(start)
		value, expressions := decode(b.source[start:end], b.language)
		b.add(Token{Kind: String, Line: b.line, Value: value, Expressions: expressions})
	case "char_literal", "character_literal", "regex":
		b.code(start)
		b.add(Token{Kind: Word, Text: "0", Line: b.line})
	case "comment", "line_comment", "block_comment", "jsx_text", "preproc_arg", "template_literal_type":
		b.code(start)
	default:
		return true
	}
	b.skip(end)
	return false
}

var (
	definition  = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define\b(?:.*\\\n)+.*`)
	macroSyntax = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*")|#|\\(\n)`)
	directive   = regexp.MustCompile(`^\s*#\s*(if|el|endif)`)
)

// exposeMacros makes plain code of each #define of several lines. The grammar
// would take the body as one token, and misread what follows a comment in it.
func exposeMacros(source []byte) []byte {
	return definition.ReplaceAllFunc(source, func(macro []byte) []byte {
		_, body, _ := bytes.Cut(macro, []byte("define"))
		return macroSyntax.ReplaceAll(body, []byte("$1$2 ")) // strings stay; # and line joins go
	})
}

// firstBranches empties the lines of conditional directives, and of every
// branch but the first.
func firstBranches(source []byte) []byte {
	lines := bytes.Split(source, []byte("\n"))
	depth, hiddenAt := 0, 0
	for i, line := range lines {
		match := directive.FindSubmatch(line)
		if match != nil || hiddenAt > 0 {
			lines[i] = nil
		}
		switch {
		case match == nil:
		case string(match[1]) == "if":
			depth++
		case string(match[1]) == "endif":
			depth--
			if depth < hiddenAt {
				hiddenAt = 0
			}
		case hiddenAt == 0:
			hiddenAt = depth
		}
	}
	return bytes.Join(lines, []byte("\n"))
}
