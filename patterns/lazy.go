package patterns

import (
	"runtime"
	"sync"
	"sync/atomic"

	"sidenote/patterns/internal/libhs"
	"sidenote/patterns/internal/literals"
)

// largeInput is how many bytes the Go engine scans before Hyperscan's database is compiled.
const largeInput = 1 << 20

// A lazyDatabase is Hyperscan's database, with the Go engine in its place until it is compiled.
type lazyDatabase struct {
	texts    []string
	fallback *literals.Set
	scanned  atomic.Int64
	start    sync.Once
	compiled atomic.Pointer[libhs.Database]
}

// count adds to the bytes scanned, and starts the compilation when they are many.
func (d *lazyDatabase) count(bytes int) {
	if d.scanned.Add(int64(bytes)) <= largeInput || len(d.texts) == 0 {
		return
	}
	d.start.Do(func() {
		if runtime.GOMAXPROCS(0) == 1 {
			d.compile() // with one core, scanning meanwhile would gain nothing
		} else {
			go d.compile()
		}
	})
}

// compile ignores a failure of libhs, since the Go engine gives the same results.
func (d *lazyDatabase) compile() {
	if database, err := libhs.Compile(d.texts); err == nil {
		d.compiled.Store(database)
	}
}

type lazyScanner struct {
	database  *lazyDatabase
	hyperscan scanner // nil until the database is compiled
}

func (s *lazyScanner) Scan(hits []Hit, text []byte) []Hit {
	if s.hyperscan == nil {
		s.database.count(len(text))
		compiled := s.database.compiled.Load()
		if compiled == nil {
			return s.database.fallback.Scan(hits, text)
		}
		s.hyperscan = compiled.NewScanner()
	}
	return s.hyperscan.Scan(hits, text)
}
