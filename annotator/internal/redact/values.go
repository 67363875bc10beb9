package redact

import "strings"

// randomValue finds a value that looks random. A path is no secret, nor is a UUID or hash after "key" or a space.
func (f *field) randomValue() span {
	value := tokenBytes.peek(f.text, f.value)
	isID := isIdentifier(strings.TrimRight(value, ".")) && (f.link == space || isAnyOf(f.name(), "key"))
	if f.link == space || f.link == comma { // the next word may be a key of its own
		value, _, _ = strings.Cut(value, "=")
	}
	if isID || isPath(value) || !looksRandom(value) {
		return span{}
	}
	return tokenAt(f.text, f.value)
}

// quotedValue finds the text up to the closing quote, or else to the end of the line.
func (f *field) quotedValue(quote string) span {
	if isOneOf(byteAt(f.text, f.value), ",)}") || strings.HasPrefix(f.text[f.value:], " ") && f.link == colon {
		return span{} // the quote closed a text that ends with the key
	}
	value := span{f.value, closingQuote(f.text, f.value, quote)}
	words := f.text[value.start:value.end]
	isSentence := len(words) <= maxLook && strings.Contains(words, " ") && hasErrorWord(words)
	if f.link == colon && f.endsPhrase() && isSentence {
		return span{}
	}
	return value
}

// bareValue finds a value without quotes. It ends at white space, or where the next field starts.
func (f *field) bareValue() span {
	text, start := f.text, f.value
	if byteAt(text, start) == '[' && digits[byteAt(text, start+1)] { // bytes, as Rust prints them
		return span{start + 1, byteListBytes.skip(text, start+1)}
	}
	isStructure := isOneOf(byteAt(text, start), "{[") // its own keys are searched later
	isEmpty := strings.HasPrefix(text[f.key.end:], "= ") && isKeyAt(text, start)
	if isStructure || isEmpty {
		return span{}
	}
	if f.kind == token && isPath(valueBytes.peek(text, start)) {
		return span{}
	}
	end := start
	for end < len(text) && (valueBytes[text[end]] || f.isInsideValue(end)) && !f.startsNextField(end) {
		end++
	}
	end = max(end, f.delimitedEnd())
	value := strings.TrimRight(text[start:end], ".,;:)]}>")
	if isAnyOf(value, "none", "null", "nil", "undefined", "true", "false") {
		return span{}
	}
	return span{start, start + len(value)}
}

var byteListBytes = setOf(allDigits + ", ")

// isInsideValue reports whether a quote or a backslash is one of a password's characters.
func (f *field) isInsideValue(at int) bool {
	next := byteAt(f.text, at+1)
	isEscape := f.text[at] == '\\' && isOneOf(next, "nrt")
	return at > f.value && isOneOf(f.text[at], "\"'`\\") && wordBytes[next] && !isEscape
}

// isKeyAt reports whether name=value starts at this offset. The padding of base64 does not count.
func isKeyAt(text string, at int) bool {
	name := wordBytes.peek(text, at)
	value := at + len(name) + 1
	first := byteAt(text, value+len(quoteAt(text, value)))
	return name != "" && byteAt(text, value-1) == '=' && valueBytes[first] && !isOneOf(first, "=,;)}")
}

func (f *field) startsNextField(at int) bool {
	return isOneOf(f.text[at], "&;,") && isKeyAt(f.text, at+1)
}

// delimitedEnd gives the end of a value that may hold spaces, or zero. Such values
// are in connection strings, `a=b c;`, and in C#'s records, `{ A = b c, D = e }`.
func (f *field) delimitedEnd() int {
	opening := byteAt(f.text, blanks.skipBack(f.text, f.key.start)-1)
	rest := f.text[f.value:min(len(f.text), f.value+maxLook)]
	end := strings.IndexAny(rest, ";,}=\n")
	inConnectionString := opening == ';' && byteAt(rest, end) == ';'
	inRecord := isOneOf(opening, "{,") && isOneOf(byteAt(rest, end), ",}") && blanks[f.text[f.key.end]]
	if f.link != assignment || !inConnectionString && !inRecord {
		return 0
	}
	return f.value + len(strings.TrimRight(rest[:end], " "))
}

// elementValue finds the text of an XML element.
func elementValue(text string, name span, kind keyKind) span {
	start := name.end + 1
	length := strings.IndexByte(text[start:], '<')
	if length < 0 || byteAt(text, start+length+1) != '/' || strings.HasPrefix(text[start:], pemBegin) {
		return span{}
	}
	if kind == maybeSecret && !looksRandom(text[start:start+length]) {
		return span{}
	}
	return span{start, start + length}
}
