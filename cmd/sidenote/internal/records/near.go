package records

import (
	"cmp"
	"slices"
	"strings"

	"sidenote/patterns"
)

// Near gives the records whose slug or message is most like a text.
func Near(records []*patterns.Record, text string) []*patterns.Record {
	const most, threshold = 5, 0.35
	wanted := trigrams(text[:min(len(text), 500)])
	similarity := map[*patterns.Record]float64{}
	var near []*patterns.Record
	for _, record := range records {
		for _, own := range []map[string]bool{trigrams(record.Slug), trigrams(record.ErrorMessage)} {
			shared := 0
			for trigram := range own {
				if wanted[trigram] {
					shared++
				}
			}
			similarity[record] = max(similarity[record], 2*float64(shared)/float64(len(own)+len(wanted)+1))
		}
		if similarity[record] >= threshold {
			near = append(near, record)
		}
	}
	slices.SortStableFunc(near, func(a, b *patterns.Record) int { return cmp.Compare(similarity[b], similarity[a]) })
	return near[:min(len(near), most)]
}

func trigrams(text string) map[string]bool {
	text = strings.ReplaceAll(strings.ToLower(text), "-", " ")
	set := map[string]bool{}
	for i := 3; i <= len(text); i++ {
		set[text[i-3:i]] = true
	}
	return set
}
