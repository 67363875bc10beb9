package patterns

// MaxHitLength is how much of a literal is searched for. A longer window rules out no further records, and compiles
// more slowly.
const MaxHitLength = 16

// trigramCounts has, by hash, how often each run of three bytes is in a catalog's
// literals. That is an estimate of how common it is in logs.
type trigramCounts [1 << 14]uint32

func countTrigrams(rules []*rule) *trigramCounts {
	c := new(trigramCounts)
	for i := range rules {
		for _, text := range rules[i].required {
			for ; len(text) >= 3; text = text[1:] {
				*c.of(text)++
			}
		}
	}
	return c
}

func (c *trigramCounts) of(text string) *uint32 {
	return &c[(uint32(text[0])|uint32(text[1])<<8|uint32(text[2])<<16)*0x9E3779B1>>18]
}

// rarestWindow picks the part of a literal that ends in its rarest trigram. libhs
// filters on a literal's end, so that gives the fewest false hits.
func (c *trigramCounts) rarestWindow(text string) string {
	best := min(len(text), MaxHitLength)
	for end := best + 1; end <= len(text); end++ {
		if *c.of(text[end-3:]) < *c.of(text[best-3:]) {
			best = end
		}
	}
	return text[max(0, best-MaxHitLength):best]
}
