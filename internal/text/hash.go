package text

import "github.com/cespare/xxhash/v2"

// Hash is the same for the same parts, in every run and release.
func Hash(parts ...string) uint64 {
	joined := make([]byte, 0, 384)
	for _, part := range parts {
		joined = append(append(joined, part...), 0)
	}
	return xxhash.Sum64(joined)
}
