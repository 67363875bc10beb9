package patterns

import (
	"fmt"
	"slices"

	"sidenote/patterns/internal/libhs"
	"sidenote/patterns/internal/literals"
)

// An Engine searches for the patterns' literals. All give the same results.
type Engine string

// The engines.
const (
	Hyperscan Engine = "hyperscan"
	Go        Engine = "go"
)

// DefaultEngine is Hyperscan wherever it can run.
func DefaultEngine() Engine {
	if libhs.Version() == "" {
		return Go
	}
	return Hyperscan
}

// HyperscanVersion is the version of libhs, or empty where it cannot run.
func HyperscanVersion() string { return libhs.Version() }

// A Hit is an occurrence of a literal, which makes some records worth confirming.
type Hit = literals.Hit

type scanner interface {
	Scan(hits []Hit, text []byte) []Hit
}

// An Index is a catalog compiled for one engine. It is safe for concurrent use.
type Index struct {
	nominees   [][]*rule // by literal
	always     []*rule   // have no literal to nominate them
	newScanner func() scanner
}

// Compile builds the index. The distinct extra literals, of four bytes or more,
// are searched in the same pass: a [Hit] on one has its position in extra.
func (c *Catalog) Compile(engine Engine, extra ...string) (*Index, error) {
	texts := slices.Clone(extra)
	index := &Index{nominees: make([][]*rule, len(texts))}
	ids := make(map[string]int, len(c.rules))
	rarity := newRarity(c.rules)
	for i := range c.rules {
		r := &c.rules[i]
		required := r.shape.Required
		if len(required) == 0 || slices.ContainsFunc(required, func(s string) bool { return len(s) < literals.MinLength }) {
			index.always = append(index.always, r)
			continue
		}
		for _, text := range required {
			text = rarity.window(text)
			id, known := ids[text]
			if !known {
				id, ids[text] = len(texts), len(texts)
				texts, index.nominees = append(texts, text), append(index.nominees, nil)
			}
			index.nominees[id] = append(index.nominees[id], r)
		}
	}
	switch {
	case engine == Go, engine == Hyperscan && len(texts) == 0:
		set := literals.New(texts)
		index.newScanner = func() scanner { return set }
	case engine == Hyperscan:
		database, err := libhs.Compile(texts)
		if err != nil {
			return nil, err
		}
		index.newScanner = func() scanner { return database.NewScanner() }
	default:
		return nil, fmt.Errorf("unknown engine %q: use %s or %s", engine, Hyperscan, Go)
	}
	return index, nil
}

// Exhaustive reports whether some record has no literal, so that a text
// without hits can still match.
func (x *Index) Exhaustive() bool { return len(x.always) > 0 }
