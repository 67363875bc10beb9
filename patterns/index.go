package patterns

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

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

// largeInput is how many bytes the engine Auto scans in Go before Hyperscan's database is compiled.
const largeInput = 1 << 20

// An Index is a catalog compiled for one engine. It is safe for concurrent use.
type Index struct {
	literals       []string
	byLiteral      [][]*rule // the rules that a hit makes worth trying
	withoutLiteral []*rule   // are tried on every text

	// The Go engine scans as long as there is no database.
	goEngine *literals.Set
	database atomic.Pointer[libhs.Database]
	// untilLarge counts the bytes down to the database's compilation. Only the engine Auto sets it.
	untilLarge atomic.Int64
}

// Compile builds the index. Extra literals are searched for in the same pass, and must be distinct and have four bytes
// or more. A [Hit] on an extra literal has that literal's position in extra.
func (c *Catalog) Compile(engine Engine, extra ...string) (*Index, error) {
	if engine != Auto && engine != Go && engine != Hyperscan {
		return nil, fmt.Errorf("unknown engine %q: use %s or %s", engine, Hyperscan, Go)
	}
	x := c.chooseLiterals(extra)
	switch {
	case len(x.literals) == 0: // libhs takes no empty set
	case engine == Hyperscan:
		return x, x.compileDatabase()
	case engine == Auto:
		x.untilLarge.Store(largeInput)
	}
	x.goEngine = literals.New(x.literals)
	return x, nil
}

func (x *Index) compileDatabase() error {
	database, err := libhs.Compile(x.literals)
	x.database.Store(database)
	return err
}

// count notes the size of a text for the Go engine, and has the database compiled if that makes the input large.
func (x *Index) count(size int64) {
	if left := x.untilLarge.Add(-size); left > 0 || left+size <= 0 {
		return
	}
	compile := func() { _ = x.compileDatabase() } // after a failure, the Go engine gives the same results
	if runtime.GOMAXPROCS(0) == 1 {
		compile() // with one core, scanning meanwhile would gain nothing
	} else {
		go compile()
	}
}

// chooseLiterals gives an index that lacks only its engine.
func (c *Catalog) chooseLiterals(extra []string) *Index {
	x := &Index{literals: slices.Clone(extra), byLiteral: make([][]*rule, len(extra), len(extra)+len(c.rules))}
	ids := make(map[string]int, len(c.rules))
	trigrams := countTrigrams(c.rules)
	for _, r := range c.rules {
		if !r.Only.MatchesLogs() {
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
				id, ids[text] = len(x.literals), len(x.literals)
				x.literals, x.byLiteral = append(x.literals, text), append(x.byLiteral, nil)
			}
			x.byLiteral[id] = append(x.byLiteral[id], r)
		}
	}
	return x
}

// isUnsearchable reports whether an engine might refuse a part of the literal. libhs refuses one that starts with NUL.
func isUnsearchable(literal string) bool {
	return len(literal) < literals.MinLength || strings.IndexByte(literal, 0) >= 0
}

// Exhaustive reports whether some record has no literal, so that a text without hits can still match.
func (x *Index) Exhaustive() bool { return len(x.withoutLiteral) > 0 }
