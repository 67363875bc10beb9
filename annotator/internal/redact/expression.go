package redact

import "strings"

// This file finds where a printed value ends, in JSON, YAML and the debug output of Rust, C# and JavaScript.
// A bracket or a string that never closes ends with the text.

// expressionEnd gives the end of the expression that starts at this offset,
// such as hunter2, "a b", Some(["a"]), Map(1) { 'a' => 'b' } or 'a' + 'b'.
func expressionEnd(text string, start int) (end int) {
	if strings.HasPrefix(text[start:], "- ") && byteAt(text, skipBack(blanks, text, start)-1) == '\n' {
		return start + len(yamlList().FindString(text[start:]))
	}
	end = start
	for at := start; at < len(text); {
		if wordBytes[text[at]] {
			at = wordBytes.Skip(text, at)
			end = at
			continue
		}
		switch c, quote := text[at], quoteAt(text, at); {
		case quote != "" && (at == start || text[start:at] == "b"):
			return stringEnd(text, at, quote)
		case isOneOf(c, "([{"), c == '<' && at == start:
			at = bracketEnd(text, at)
			end = at
		case isOneOf(c, ",;&") && (isKeyAt(text, at+1) || isOneOf(byteAt(text, at+1), "\"'\\([{")), // the next field
			strings.HasPrefix(text[at:], "</"):
			return end
		case c == ' ' && continuesAfterSpace(text[start:at], text[at+1:]),
			isOneOf(c, ".,;:)]}>"): // part of a password only if more of the password follows
			at++
		case valueBytes[c], at > start && isInsideWord(text, at):
			at++
			end = at
		default:
			return end
		}
	}
	return end
}

// continuesAfterSpace reports whether an expression so far only names the type of what follows.
func continuesAfterSpace(expression, next string) bool {
	first, last := byteAt(expression, 0), byteAt(expression, len(expression)-1)
	isType := (capitals[first] || isOneOf(first, "[<")) && (wordBytes[last] || isOneOf(last, ")]"))
	return isType && isOneOf(byteAt(next, 0), "{[") && !strings.HasPrefix(next, Mark) ||
		last == '>' && strings.HasPrefix(expression, "<ref *")
}

// isInsideWord reports whether a quote or a backslash is one of a password's characters.
func isInsideWord(text string, at int) bool {
	next := byteAt(text, at+1)
	return isOneOf(text[at], "\"'`\\") && wordBytes[next] && (text[at] != '\\' || !isOneOf(next, "nrt"))
}

// bracketEnd gives the offset after the bracket that closes the one at this offset.
func bracketEnd(text string, at int) int {
	opening, closing := text[at], ")]}>"[strings.IndexByte("([{<", text[at])]
	for depth := 0; at < len(text); at++ {
		switch quote := quoteAt(text, at); {
		case quote != "" && (!wordBytes[text[at-1]] || text[at-1] == 'b'): // not the apostrophe of "it's"
			at = stringEnd(text, at, quote) - 1
		case text[at] == opening:
			depth++
		case text[at] == closing:
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}

// maxEscapes is the number of backslashes before a quote in JSON that is nested three deep.
const maxEscapes = 7

// quoteAt gives the quote that stands at this offset, with the backslashes that escape it, or "".
func quoteAt(text string, at int) string {
	end := at
	for end-at < maxEscapes && byteAt(text, end) == '\\' {
		end++
	}
	if c := byteAt(text, end); c == '"' || c == '\'' || c == '`' {
		return text[at : end+1]
	}
	return ""
}

// stringEnd gives the offset after the string that this quote opens.
func stringEnd(text string, start int, quote string) int {
	escapes, backslashes := len(quote)-1, 0
	for at := start + len(quote); at < len(text); at++ {
		// Each level of nesting doubles the backslashes that belong to the text itself.
		closes := text[at] == quote[escapes] && backslashes%(2*escapes+2) == escapes
		switch rest := text[at+1:]; {
		case !closes, letters[byteAt(rest, 0)]: // before a letter it is an apostrophe, as in "it's"
		case backslashes > escapes && !isOneOf(byteAt(strings.TrimLeft(ahead(rest, 0), " "), 0), ",)]}+=\n\\\x00"):
			// An outer string has doubled the backslash of an escaped quote.
		case quote == "'" && byteAt(rest, 0) == '\'': // SQL's escape
			at++
		case strings.HasPrefix(rest, " +\n"): // JavaScript prints each line of a long string in its own quotes
			at = spaces.Skip(text, at+len("' +\n"))
			if quote = quoteAt(text, at); quote == "" {
				return at
			}
			escapes, at = len(quote)-1, at+len(quote)-1
		default:
			return at + 1
		}
		backslashes++
		if text[at] != '\\' {
			backslashes = 0
		}
	}
	return len(text)
}

// isKeyAt reports whether name=value starts at this offset. The padding of base64 does not count.
func isKeyAt(text string, at int) bool {
	name := peek(wordBytes, text, at)
	value := at + len(name) + 1
	first := byteAt(text, value+len(quoteAt(text, value)))
	return name != "" && byteAt(text, value-1) == '=' && valueBytes[first] && !isOneOf(first, "=,;)}")
}
