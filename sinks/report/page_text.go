package report

import (
	"html/template"
	"regexp"
	"slices"
	"strings"

	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

var (
	looksLikeCommand = regexp.MustCompile(`^(?:[a-z/.][\w./-]*|[A-Z_]+(?:=\S*)?) \S`).MatchString
	// Pasted without their logs or their folder, these commands might tell of another node.
	lacksItsInput = regexp.MustCompile(`^sidenote (?:report|check(?: --deep)?$)`).MatchString
)

// prose marks up what stands between backticks. In a problem's steps, commands get a copy button,
// but never a value from a log. The problem is nil for other prose.
func prose(p *incident.Problem, advice string) (html template.HTML) {
	for n, span := range spans(advice) {
		switch {
		case n%2 == 0:
			html += escaped(span)
		case p != nil && looksLikeCommand(span) && !lacksItsInput(span) && !isValueOf(p, span):
			html += `<code class="command">` + escaped(span) + "</code>"
		default:
			html += "<code>" + logged(span) + "</code>"
		}
	}
	return html
}

func isValueOf(p *incident.Problem, code string) bool {
	for _, values := range p.Values {
		for _, v := range values {
			if code == patterns.Quote("{{value}}", func(string) string { return v.Value }) {
				return true
			}
		}
	}
	return false
}

// rightToLeft are the blocks of Unicode that are written so.
const rightToLeft = `\x{590}-\x{8ff}\x{fb1d}-\x{fdff}\x{fe70}-\x{fefc}\x{10800}-\x{10fff}\x{1e800}-\x{1efff}`

var (
	anyWord       = regexp.MustCompile(`\pL\S*`)
	isRightToLeft = regexp.MustCompile(`^[` + rightToLeft + `]`).MatchString
	// turn matches from the end of a right-to-left word to the start of a left-to-right one.
	turn   = regexp.MustCompile(`[` + rightToLeft + `][^\pL\s]* [^\pL\n]*[^\PL` + rightToLeft + `]`)
	number = regexp.MustCompile(`\d+(?:[.,:]\d+)*`)
	// Printable text has no isolates of its own.
	isolates = strings.NewReplacer("\u2068", "<bdi>", "\u2069", "</bdi>")
)

// escaped gives left-to-right text. A browser orders the right-to-left words in it, but would draw the number of
// "sold to NAME 12 items" before such a name.
func escaped(words string) template.HTML {
	words = turn.ReplaceAllStringFunc(text.Printable(words), func(between string) string {
		end, rest, _ := strings.Cut(between, " ")
		return end + " " + number.ReplaceAllString(rest, "\u2068$0\u2069")
	})
	return template.HTML(isolates.Replace(template.HTMLEscapeString(words)))
}

// logged is [escaped] for a log's own text. A line runs from right to left if its first word does, and half of all.
func logged(message string) template.HTML {
	return template.HTML(strings.Join(linesOf(strings.Split(message, "\n"), func(line string) string {
		words := anyWord.FindAllString(line, -1)
		if len(words) == 0 || !isRightToLeft(words[0]) || len(words) < 2*len(slices.DeleteFunc(words, isRightToLeft)) {
			return string(escaped(line))
		}
		return `<bdi dir="rtl">` + template.HTMLEscapeString(text.Printable(line)) + "</bdi>"
	}), "\n"))
}
