package incident

import (
	"slices"
	"strings"
)

// maxTemplateWords bounds the templates that are merged.
const maxTemplateWords = 64

// mergeTemplates gives a template that fits the messages of both: the words that
// they share, in order, with `{}` for the rest. Where they share none, a stays.
func mergeTemplates(a, b string) string {
	if a == b || a == "" || strings.Count(a+b, " ") > 2*maxTemplateWords {
		return a
	}
	left, right := strings.Split(a, " "), strings.Split(b, " ")
	var merged []string
	shared := false
	for len(left)+len(right) > 0 {
		// The next word of a that b has too, and where b has it.
		i := slices.IndexFunc(left, func(word string) bool { return word != "{}" && slices.Contains(right, word) })
		if i < 0 {
			merged = append(merged, "{}")
			break
		}
		j := slices.Index(right, left[i])
		if i > 0 || j > 0 {
			merged = append(merged, "{}")
		}
		// A placeholder must stand for something in both, or else it takes this word too.
		if (i == 0) == (j == 0) {
			merged, shared = append(merged, left[i]), true
		}
		left, right = left[i+1:], right[j+1:]
		if (len(left) == 0) != (len(right) == 0) {
			merged[len(merged)-1] = "{}"
			break
		}
	}
	if !shared {
		return a
	}
	return strings.Join(slices.CompactFunc(merged, func(x, y string) bool { return x == "{}" && y == "{}" }), " ")
}
