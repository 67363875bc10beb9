package template

import "strings"

// A needle is words to search for. strings.Index stops at each occurrence of the first byte, which is often a space. A
// needle stops only at the rarest byte.
type needle struct {
	words  string
	rarest int
}

// commonBytes has the bytes that are frequent in logs, the most frequent last. Identities make hex digits frequent.
const commonBytes = "`_:vybgwmhpul9876543210fdcrsnioate "

func newNeedle(words string) needle {
	n := needle{words: words}
	for i := range len(words) {
		if strings.IndexByte(commonBytes, words[i]) < strings.IndexByte(commonBytes, words[n.rarest]) {
			n.rarest = i
		}
	}
	return n
}

// index is as strings.Index.
func (n needle) index(text string) int {
	for at, last := 0, len(text)-len(n.words); at <= last; at++ {
		skipped := strings.IndexByte(text[at+n.rarest:last+n.rarest+1], n.words[n.rarest])
		if skipped < 0 {
			break
		}
		at += skipped
		if text[at] == n.words[0] && text[at:at+len(n.words)] == n.words {
			return at
		}
	}
	return -1
}
