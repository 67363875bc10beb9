package report

import (
	"fmt"
	"regexp"
	"strings"

	"sidenote/internal/text"
)

// A document collects Markdown. It redacts all text, and keeps it from being read as markup.
type document struct {
	strings.Builder
	redact func(string) string
}

func (d *document) heading(level int, words string) {
	fmt.Fprintf(&d.Builder, "\n%s %s\n", strings.Repeat("#", level), d.inline(words))
}

// paragraph writes nothing if there are no words. The label keeps them from opening a list or a quote.
func (d *document) paragraph(label, words string) {
	if words != "" {
		fmt.Fprintf(&d.Builder, "\n**%s:** %s\n", label, d.inline(words))
	}
}

func (d *document) facts(facts []fact) {
	d.WriteString("\n")
	for _, f := range present(facts...) {
		fmt.Fprintf(&d.Builder, "- %s: %s\n", d.inline(f.Label), d.inline(f.Text))
	}
}

func (d *document) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(&d.Builder, "\n## %s\n\n", title)
	shown, more := text.FirstOf(items, briefLines)
	fmt.Fprintf(&d.Builder, "- %s\n", text.Join("\n- ", append(linesOf(shown, d.inline), more)...))
}

func (d *document) block(lines string) {
	lines = text.Printable(d.redact(lines))
	fence := backticksFor(lines, 3)
	fmt.Fprintf(&d.Builder, "\n%stext\n%s\n%[1]s\n", fence, lines)
}

var (
	// A word is taken with the harmless punctuation around it.
	punctuatedWord = regexp.MustCompile(`^([(“"]*)(.*?)([.,;:?!)”"،؛؟]*)$`)
	// A plain word, number or time means nothing to Markdown. A dot between letters could make a link.
	// Persian has joiners within its words, and Hebrew a hyphen and quotes of its own.
	plainWord = regexp.MustCompile(`^(?:[\pL\pM\pN]+(?:['’\x{200c}\x{200d}־׳״-][\pL\pM\pN]+)*|` +
		`×?\d+(?:[.,:]\d+)*|…|)$`)
	linkedWord = regexp.MustCompile(`(?i)GH-\d|www\.`)
	endsInWord = regexp.MustCompile(`[^ (“"]$`)
	backticks  = regexp.MustCompile("`+")
)

// inline puts each word that is not plain into a code span. Backslashes would not do:
// forges find mentions, addresses and issue numbers after they have read the escapes.
func (d *document) inline(words string) string {
	var out, code strings.Builder
	// Code is held back until prose follows, since two spans that touch would be read as neither.
	prose := func(plain string) {
		if plain != "" {
			out.WriteString(codeSpan(code.String()) + plain)
			code.Reset()
		}
	}
	for n, span := range spans(text.Printable(text.OneLine(d.redact(words)))) {
		if n%2 == 1 {
			if code.Len() == 0 && endsInWord.MatchString(out.String()[max(0, out.Len()-4):]) {
				prose(" ") // or some parsers take the word and the backtick for the start of a mail address
			}
			code.WriteString(span)
			continue
		}
		for i, word := range strings.Split(span, " ") {
			if i > 0 {
				prose(" ")
			}
			parts := punctuatedWord.FindStringSubmatch(word)
			if plainWord.MatchString(parts[2]) && !linkedWord.MatchString(word) {
				prose(word)
				continue
			}
			prose(parts[1])
			code.WriteString(parts[2])
			prose(parts[3])
		}
	}
	return out.String() + codeSpan(code.String())
}

func codeSpan(code string) string {
	if code == "" {
		return ""
	}
	ticks := backticksFor(code, 1)
	if len(ticks) > 1 {
		code = " " + code + " "
	}
	return ticks + code + ticks
}

// backticksFor gives a run that is longer than any in the text, which therefore cannot close it.
func backticksFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
