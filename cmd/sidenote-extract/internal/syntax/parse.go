package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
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
	CSharp
	Cpp
)

// LanguageOf tells a file's language by its extension.
func LanguageOf(name string) Language {
	language, _ := grammarOf(name)
	return language
}

func grammarOf(name string) (Language, *sitter.Language) {
	switch strings.ToLower(path.Ext(name)) {
	case ".rs":
		return Rust, rust.GetLanguage()
	case ".ts", ".mts", ".cts":
		return TypeScript, typescript.GetLanguage()
	case ".tsx":
		return TypeScript, tsx.GetLanguage()
	case ".cs":
		return CSharp, csharp.GetLanguage()
	case ".cpp", ".cc", ".cxx", ".h", ".hpp":
		return Cpp, cpp.GetLanguage()
	}
	return 0, nil
}

// Parse gives the token tree of a source file. A local syntax error is
// tolerated; a file whose brackets or quotes do not pair up is refused.
func Parse(name string, source []byte) (Tokens, error) {
	language, grammar := grammarOf(name)
	if language == 0 {
		return nil, errors.New("not Rust, TypeScript, C# or C++")
	}
	if bytes.HasPrefix(source, []byte("\xff\xfe")) || bytes.HasPrefix(source, []byte("\xfe\xff")) {
		return nil, errors.New("the file is UTF-16: save it as UTF-8")
	}
	source = bytes.ReplaceAll(bytes.TrimPrefix(source, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	if language == Cpp {
		source = exposeMacros(source)
	}
	tokens, err := parse(language, grammar, source)
	if err != nil && (language == Cpp || language == CSharp) {
		// The branches of an #if may each open the same bracket.
		return parse(language, grammar, firstBranches(source))
	}
	return tokens, err
}

func parse(language Language, grammar *sitter.Language, source []byte) (Tokens, error) {
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammar)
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
