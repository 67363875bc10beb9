package patterns

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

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

// A Hit is an occurrence of a literal, which is a piece of some records' fixed text.
type Hit = literals.Hit

// EngineFor gives the engine that is done soonest with an input of this size. Hyperscan scans faster, but starts later.
func EngineFor(bytes int64) Engine {
	const breakEven = 200e6 // for each core
	if bytes < breakEven*int64(runtime.GOMAXPROCS(0)) {
		return Go
	}
	return DefaultEngine()
}

// An Index is a catalog compiled for one engine. It is safe for concurrent use.
type Index struct {
	lastOrder      int       // of the rules
	byLiteral      [][]*rule // the rules that a hit makes worth trying
	withoutLiteral []*rule   // are tried on every text

	// Only one of these is set.
	goEngine *literals.Set
	database *libhs.Database
}

// Compile builds the index. Extra literals are searched for in the same pass, and must have four bytes or more.
// A [Hit] on an extra literal has that literal's position in extra.
func (c *Catalog) Compile(engine Engine, extra ...string) (x *Index, err error) {
	x = &Index{byLiteral: make([][]*rule, len(extra), len(extra)+len(c.rules))}
	var windows []string
	ids := make(map[string]int, len(c.rules))
	trigrams := countTrigrams(c.rules)
	for _, text := range extra {
		windows = append(windows, trigrams.rarestWindow(text))
	}
	for _, r := range c.rules {
		if x.lastOrder = r.order; !r.Only.MatchesLogs() {
			continue
		}
		if len(r.required) == 0 || slices.ContainsFunc(r.required, isUnsearchable) {
			x.withoutLiteral = append(x.withoutLiteral, r)
			continue
		}
		for _, text := range r.required {
			text = trigrams.rarestWindow(text)
			id, known := ids[text]
			if !known {
				id, ids[text] = len(windows), len(windows)
				windows, x.byLiteral = append(windows, text), append(x.byLiteral, nil)
			}
			x.byLiteral[id] = append(x.byLiteral[id], r)
		}
	}
	switch engine {
	case Hyperscan:
		x.database, err = libhs.Compile(windows)
	case Go:
		x.goEngine = literals.New(windows)
	default:
		err = fmt.Errorf("unknown engine %q: use %s or %s", engine, Hyperscan, Go)
	}
	return x, err
}

// isUnsearchable reports whether an engine might refuse a part of the literal. libhs refuses one that starts with NUL.
func isUnsearchable(literal string) bool {
	return len(literal) < literals.MinLength || strings.IndexByte(literal, 0) >= 0
}

// Exhaustive reports whether some record has no literal, so that a text without hits can still match.
func (x *Index) Exhaustive() bool { return len(x.withoutLiteral) > 0 }
