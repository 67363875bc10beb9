package patterns

// windowLength is how much of a literal is searched for. More nominates no
// better and compiles slower.
const windowLength = 16

// A rarity counts the runs of three bytes in a catalog's literals, as a stand-in
// for how common they are in logs.
type rarity [1 << 14]uint32

func newRarity(rules []rule) *rarity {
	r := new(rarity)
	for i := range rules {
		for _, text := range rules[i].shape.Required {
			for ; len(text) >= 3; text = text[1:] {
				*r.of(text)++
			}
		}
	}
	return r
}

func (r *rarity) of(text string) *uint32 {
	return &r[(uint32(text[0])|uint32(text[1])<<8|uint32(text[2])<<16)*0x9E3779B1>>18]
}

// window picks the part of a literal whose last eight bytes are rarest. Both
// engines filter on a literal's end, so that gives the fewest false starts.
func (r *rarity) window(text string) string {
	if len(text) <= windowLength {
		return text
	}
	best, least := 0, ^uint32(0)
	for end := windowLength; end <= len(text); end++ {
		sum := uint32(0)
		for at := end - 8; at+3 <= end; at++ {
			sum += *r.of(text[at:])
		}
		if sum < least {
			best, least = end, sum
		}
	}
	return text[best-windowLength : best]
}
