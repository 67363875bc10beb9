package dialect

import (
	"github.com/valyala/fastjson"

	"sidenote/internal/ascii"
)

// The most values that are parsed of one line. Each value takes up to 400 bytes, however short its text.
const (
	maxValues       = 1 << 16 // the journal gives a coloured line as numbers, one for each byte
	maxModuleValues = 1 << 12 // a few for each frame of a trace
	smallJSON       = 16 << 10
)

// A Parser parses JSON in bounded memory. A result is valid until the next call.
type Parser struct{ small fastjson.Parser }

// Parse sets cut if the text has more than maxValues values, and the later nested values were left out.
func (p *Parser) Parse(text string) (value *fastjson.Value, cut bool, err error) {
	return p.parse(text, maxValues)
}

func (p *Parser) parse(text string, maxValues int) (value *fastjson.Value, cut bool, err error) {
	if len(text) <= smallJSON {
		value, err = p.small.Parse(text)
		return value, false, err
	}
	text, cut = prune(text, maxValues)
	value, err = new(fastjson.Parser).Parse(text) // a new parser, so that a huge line's memory is not kept
	return value, cut, err
}

// prune drops nested values once there are too many. The outermost object keeps its own fields.
func prune(text string, maxValues int) (pruned string, cut bool) {
	var kept, closers []byte
	from, values := 0, 0 // from is where the text to keep starts, or -1 while values are dropped
	for i := 0; i < len(text) && values < 2*maxValues; i++ {
		switch c := text[i]; c {
		case '"':
			if i = ascii.ClosingQuote(text, i); i < 0 {
				i = len(text)
			}
		case '{', '[':
			closers = append(closers, c+2) // in ASCII, the closing bracket
			if from >= 0 || len(closers) > fastjson.MaxDepth {
				values++
			}
		case '}', ']':
			closers = closers[:max(0, len(closers)-1)]
			if from < 0 && len(closers) == 1 {
				from = i + 1
			}
		case ',':
			if from < 0 {
				continue
			}
			values++
			if values > maxValues && len(closers) > 1 {
				kept, from = append(kept, text[from:i]...), -1
				for depth := len(closers) - 1; depth > 0; depth-- {
					kept = append(kept, closers[depth])
				}
			}
		}
	}
	switch {
	case values >= 2*maxValues || from < 0:
		return "", true
	case kept == nil:
		return text, false
	default:
		return View(append(kept, text[from:]...)), true
	}
}
