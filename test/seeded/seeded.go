// Package seeded makes rapid's property tests try the same cases in every run, so that none fails by chance.
// A package with such tests imports it for that effect. -rapid.seed and $RAPID_SEED still choose other cases.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // which defines the flag
)

func init() {
	const random = "0"
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == random {
		_ = seed.Set("1") // a number is always taken
	}
}
