package catalog

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

const (
	// slugSource is how many characters of a message make its slug.
	slugSource = 50
	// maxSlug bounds the growth of a slug that collides.
	maxSlug = 80
)

// slugs is the set of slugs that are taken.
type slugs map[string]bool

// claim takes a free slug for a message, made of its first words. If that slug is taken, it adds further words, or else
// the subsystem, or else a number.
func (taken slugs) claim(message, subsystem string) string {
	runes := []rune(message)
	base := cmp.Or(strings.Join(words(string(runes[:min(len(runes), slugSource)])), "-"), "error")
	candidates := []string{base}
	all := words(message)
	for n := len(words(base)) + 1; n <= len(all); n++ {
		if longer := strings.Join(all[:n], "-"); len(longer) <= maxSlug {
			candidates = append(candidates, longer)
		}
	}
	if subsystem != "" {
		candidates = append(candidates, base+"-"+subsystem)
	}
	for n := 2; ; n++ {
		for _, slug := range candidates {
			if !taken[slug] {
				taken[slug] = true
				return slug
			}
		}
		candidates = []string{fmt.Sprint(base, "-", n)}
	}
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
