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
	// Auto is Go until the input proves large, since Hyperscan's database is slow to build. Then it is [DefaultEngine].
	Auto Engine = ""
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

// A Hit is an occurrence of a literal, which is a piece of some records' fixed text.
type Hit = literals.Hit

type scanner interface {
	Scan(hits []Hit, text []byte) []Hit
}

// An Index is a catalog compiled for one engine. It is safe for concurrent use.
type Index struct {
	byLiteral      [][]*rule // the rules that a hit makes worth trying
	withoutLiteral []*rule   // are tried on every text
	newScanner     func() scanner
}

// Compile builds the index. Extra literals are searched for in the same pass, and must be distinct and have four bytes
// or more. A [Hit] on an extra literal has that literal's position in extra.
func (c *Catalog) Compile(engine Engine, extra ...string) (*Index, error) {
	index, texts := c.chooseLiterals(extra)
	switch {
	case engine == Auto && DefaultEngine() == Hyperscan:
		database := &lazyDatabase{texts: texts, fallback: literals.New(texts)}
		index.newScanner = func() scanner { return &lazyScanner{database: database} }
	case engine == Go, engine == Auto, engine == Hyperscan && len(texts) == 0:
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

// chooseLiterals gives an index that lacks only its scanner, and the literals that the scanner must find.
func (c *Catalog) chooseLiterals(extra []string) (_ *Index, texts []string) {
	texts = slices.Grow(slices.Clone(extra), len(c.rules))
	index := &Index{byLiteral: make([][]*rule, len(texts), cap(texts))}
	ids := make(map[string]int, len(c.rules))
	trigrams := countTrigrams(c.rules)
	for _, r := range c.rules {
		if r.only == InCheck {
			continue // it matches no text
		}
		if len(r.required) == 0 || slices.ContainsFunc(r.required, isTooShort) {
			index.withoutLiteral = append(index.withoutLiteral, r)
			continue
		}
		for _, text := range r.required {
			text = trigrams.rarestWindow(text)
			id, known := ids[text]
			if !known {
				id, ids[text] = len(texts), len(texts)
				texts, index.byLiteral = append(texts, text), append(index.byLiteral, nil)
			}
			index.byLiteral[id] = append(index.byLiteral[id], r)
		}
	}
	return index, texts
}

func isTooShort(literal string) bool { return len(literal) < literals.MinLength }

// Exhaustive reports whether some record has no literal, so that a text without hits can still match.
func (x *Index) Exhaustive() bool { return len(x.withoutLiteral) > 0 }
