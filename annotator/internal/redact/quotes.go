package redact

// maxEscapes is the number of backslashes before a quote in JSON that is nested three deep.
const maxEscapes = 7

// quoteAt gives the quote that stands at this offset, with the backslashes that escape it, or "".
func quoteAt(text string, at int) string {
	switch byteAt(text, at) {
	case '"', '\'', '`':
		return text[at : at+1]
	case '\\':
		end := at
		for end-at < maxEscapes && byteAt(text, end) == '\\' {
			end++
		}
		if isOneOf(byteAt(text, end), `"'`) {
			return text[at : end+1]
		}
	}
	return ""
}

// closingQuote gives the end of the quoted text that starts at this offset. Unclosed text ends with its line.
func closingQuote(text string, start int, quote string) int {
	escapes, backslashes := len(quote)-1, 0
	for at := start; at < len(text); at++ {
		// Each level of nesting doubles the backslashes that belong to the text itself.
		closes := text[at] == quote[escapes] && backslashes%(2*escapes+2) == escapes
		switch {
		case text[at] == '\n':
			return at
		case closes && quote == "'" && at > start && byteAt(text, at+1) == '\'': // SQL's escape
			at++
		case closes && !letters[byteAt(text, at+1)]: // before a letter it is an apostrophe, as in "it's"
			return at - escapes
		}
		backslashes++
		if text[at] != '\\' {
			backslashes = 0
		}
	}
	return len(text)
}
