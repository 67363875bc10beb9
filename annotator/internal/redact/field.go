package redact

import (
	"regexp"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// A field is a key that may hold a secret, and where its value starts.
type field struct {
	text  string
	key   span
	kind  keyKind
	link  link
	start int
	// inherits is set if the key has its kind from another key shortly before it.
	inherits bool
}

// secret gives the field's whole value if that is a secret. A string keeps its quotes.
func (f field) secret() span {
	text, quote := f.text, quoteAt(f.text, f.start)
	rest := text[f.start+len(quote):]
	if f.link == noLink || strings.HasPrefix(rest, Mark) || strings.HasPrefix(rest, pemBegin) || !f.isSecret() {
		return span{}
	}
	value := text[f.start:f.valueEnd()]
	if strings.Contains(value, dialect.CutMark) { // brackets and quotes may have been cut out
		return span{f.start, len(text)}
	}
	return span{f.start + len(quote), f.start + len(strings.TrimSuffix(value, quote))}
}

func (f *field) name() string { return f.text[f.key.start:f.key.end] }

func (f *field) isQuoted() bool { return quoteAt(f.text, f.key.end) != "" }

// before gives the text before the key, without the key's quote and the white space before that.
func (f *field) before() string { return f.text[:skipBack(quotesAndSpaces, f.text, f.key.start)] }

// inSentence reports whether the key follows a word, as in "cannot load the secret".
func (f *field) inSentence() bool {
	return byteAt(f.text, f.key.start-1) == ' ' && letters[byteAt(f.text, f.key.start-2)]
}

// A value that is printed without quotes may go on after its expression. These patterns match that rest.
var (
	restInObject = lazy(`^([^\n{"]*?)(?: \}|,\s*(?:\w+ ?[:=]|\.\.|\\*["']))`) // { a: b c, d: e }
	restInRecord = lazy(`^(?s:(.*?))(?: \}|, \w+ = |$)`)                      // { A = b c, D = e }
	yamlList     = lazy(`(?m)\A- \S+\r?$(?:\n *- \S+\r?$)*`)                  // - a, - b, each on its own line
	// restAfter goes by the byte before the key.
	restAfter = map[byte]func() *regexp.Regexp{
		'{': restInObject, ',': restInObject,
		'[': lazy(`^([^\n\[\]]*)\]`), // [a, b c]
		';': lazy(`^([^\n;=]*);`),    // a=b c;
		'<': lazy(`^([^<]*)</`),      // <a>b c</a>
	}
)

func (f *field) valueEnd() int {
	end, before := expressionEnd(f.text, f.start), f.before()
	rest := restAfter[byteAt(before, len(before)-1)]
	inBraces := strings.Contains(f.text[max(0, f.key.start-maxLook):f.key.start], "{ ")
	if inBraces && strings.HasPrefix(f.text[f.key.end:], " = ") {
		rest = restInRecord
	}
	hasQuotes := f.isQuoted() || quoteAt(f.text, f.start) != "" || strings.ContainsAny(f.text[f.start:end], "\"\n")
	if rest != nil && !hasQuotes && f.link != space {
		if match := rest().FindStringSubmatch(ahead(f.text, end)); match != nil {
			end += len(strings.ToValidUTF8(match[1], "")) // the look ahead may end inside a character
		}
	}
	return end
}
