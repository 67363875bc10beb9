package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	source "github.com/yuin/goldmark/text"

	"sidenote/annotator"
)

// live matches what forges make a mention, a link or an emoji of, outside code.
var live = regexp.MustCompile(`[@#<&\\]|://|www\.|:\w+:|(?i:\bGH-\d)|\pL\.\pL`)

// checkStaysText parses a document with a CommonMark parser, with GitHub's extensions.
func checkStaysText(t *testing.T, words string) {
	d := &document{redact: func(text string) string { return text }}
	d.heading(2, "1. "+words)
	d.paragraph("Cause", "see "+words)
	d.facts([]fact{{"where", "in " + words}})
	d.block(words)
	d.paragraph("End", "here")
	markdown := []byte(d.String())
	var shape []string
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(source.NewReader(markdown))
	must(t, ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch text, isText := n.(*ast.Text); {
		case !entering:
		case n.Kind() == ast.KindCodeSpan:
			return ast.WalkSkipChildren, nil
		case !isText:
			shape = append(shape, n.Kind().String())
		case live.Match(text.Value(markdown)):
			t.Errorf("%q is outside code in\n%s", text.Value(markdown), markdown)
		}
		return ast.WalkContinue, nil
	}))
	const want = "Document Heading Paragraph Emphasis List ListItem TextBlock FencedCodeBlock Paragraph Emphasis"
	if got := strings.Join(shape, " "); got != want {
		t.Errorf("got %s for\n%s", got, markdown)
	}
}

var hostile = []string{
	"`", "``", "```", "\n```\n", "\r````\r", "~~~", " ", "\n", "\n\n", "@everyone", "#12",
	"GH-12", "https://example.com",
	"www.example.com", "a@example.com", "[a](b)", "![a](b)", "<img src=x>", "<!--", "**", "_a_", "~~a~~", "&amp;", "\\",
	"| a |\n|---|", ":tada:", "# ", "> ", "word", "!", "\u200c", ".", ":", "(", ")", "www", "1", "\u2028", "\xff",
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var words string
		for range 1 + random.IntN(8) {
			words += hostile[random.IntN(len(hostile))]
		}
		if checkStaysText(t, words); t.Failed() {
			t.Fatalf("for %q", words)
		}
	}
}

func TestMarkdownLeavesRightToLeftProseWhole(t *testing.T) {
	d := &document{redact: func(text string) string { return text }}
	for _, words := range []string{"کتاب\u200cها را نمی\u200cبینم، چرا؟", "בית־ספר, צה״ל!", "ශ්\u200dරී"} {
		if got := d.inline(words); got != words {
			t.Errorf("got %q, want %q", got, words)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(strings.Join(hostile, ""))
	f.Add("to`a@example.com<img src=x>`")
	f.Fuzz(checkStaysText)
}

func TestSurroundingsAreBoundedAndOfOneLog(t *testing.T) {
	var long strings.Builder
	for i := range 100 {
		long.WriteString(nodeLine(float64(i), "INFO", fmt.Sprintf("step %d %s", i, strings.Repeat("wide ", 500))))
		if i == 50 {
			long.WriteString(nodeLine(50.5, "ERROR", tableGone))
		}
	}
	input := logs{
		{"a", long.String()}, {"b", nodeLine(0, "WARN", "alone in its log")}, {"c", nodeLine(0, "INFO", "other")},
	}
	r := collect(t, nil, input...)
	catalog := builtinCatalog()
	pipeline, err := annotator.New(catalog, annotator.Options{Select: annotator.Selector{Emit: annotator.All}})
	must(t, err)
	around := NewSurroundings(r.Problems, func() {})
	must(t, pipeline.Run(t.Context(), around, input))

	got := strings.Join(around.passages[r.Problems[0]], "\n")
	if steps := regexp.MustCompile(`step \d+`).FindAllString(got, -1); len(steps) != 15 || steps[0] != "step 41" ||
		len(got) > 5000 || !strings.Contains(got, "\n> 2026-03-01T10:00:50.500000Z ERROR") {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
	if got := strings.Join(around.passages[r.Problems[1]], "\n"); strings.Contains(got, "\n") || !strings.HasSuffix(got, "alone in its log") {
		t.Errorf("got\n%s", got)
	}

	rotated := NewSurroundings(r.Problems, func() {})
	must(t, pipeline.Run(t.Context(), rotated, logs{{"b", nodeLine(0, "WARN", "something else")}}))
	if got := strings.Join(rotated.passages[r.Problems[1]], "\n"); got != "" {
		t.Errorf("another entry at the same place was taken for the example: %s", got)
	}
}
