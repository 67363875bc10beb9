//go:build cgo

// Package libhs binds the few calls of Hyperscan (or Vectorscan) that a search
// for many literals needs. Hits are collected on the C side, because a callback
// into Go for each would cost more than finding it.
package libhs

/*
#cgo pkg-config: libhs
#cgo nocallback scan
#cgo noescape scan
#include <stdint.h>
#include <stdlib.h>
#include <hs.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

// trim gives the system the megabytes that a compilation has used and freed.
static void trim(void) {
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

enum { ignored = INT32_MAX };
typedef struct { uint32_t literal, end; } hit;
typedef struct { hit *hits; size_t room, count; } collector;

static int collect(unsigned id, unsigned long long from, unsigned long long to, unsigned flags, void *context) {
	collector *c = context;
	if (id == ignored) return 0;
	if (c->count < c->room) c->hits[c->count] = (hit){id, to};
	c->count++;
	return 0;
}

// scan returns the number of hits, of which it stores those that fit, or a negative error.
static long long scan(const hs_database_t *db, hs_scratch_t *scratch, const char *text, unsigned size,
		hit *hits, size_t room) {
	collector c = {hits, room, 0};
	hs_error_t err = hs_scan(db, text, size, 0, scratch, collect, &c);
	return err == HS_SUCCESS ? (long long)c.count : err;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"sidenote/patterns/internal/literals"
)

// Version is the library's version, or empty where it cannot run.
func Version() string {
	if C.hs_valid_platform() != C.HS_SUCCESS {
		return ""
	}
	version, _, _ := strings.Cut(C.GoString(C.hs_version()), " ")
	return version
}

// The time to compile grows faster than the number of literals, so more than this many are compiled in parts.
const maxLiterals = 6000

// With many literals, libhs tries only every second position, and meets far more false leads. A literal of two bytes
// rules that out, and makes the scan a quarter faster. This one is in no UTF-8.
const everyPosition = "\xff\xfe"

// A Database is a compiled set of literals.
type Database struct{ parts []*C.hs_database_t }

// Compile builds the database of some literals.
func Compile(texts []string) (*Database, error) {
	if Version() == "" {
		return nil, errors.New("this processor lacks the instructions that Hyperscan needs: use --engine go")
	}
	defer C.trim()
	d := new(Database)
	for first := 0; first < len(texts); first += maxLiterals {
		var expressions []*C.char
		var lengths []C.size_t
		var ids []C.uint
		for i, text := range append([]string{everyPosition}, texts[first:min(len(texts), first+maxLiterals)]...) {
			expressions, lengths = append(expressions, C.CString(text)), append(lengths, C.size_t(len(text)))
			ids = append(ids, C.uint(first+i-1))
			defer C.free(unsafe.Pointer(expressions[i]))
		}
		ids[0] = C.ignored
		var db *C.hs_database_t
		var failure *C.hs_compile_error_t
		if C.hs_compile_lit_multi(&expressions[0], nil, &ids[0], &lengths[0], C.uint(len(ids)),
			C.HS_MODE_BLOCK, nil, &db, &failure) != C.HS_SUCCESS {
			defer C.hs_free_compile_error(failure)
			return nil, fmt.Errorf("libhs: %s", C.GoString(failure.message))
		}
		runtime.AddCleanup(d, func(db *C.hs_database_t) { C.hs_free_database(db) }, db)
		d.parts = append(d.parts, db)
	}
	return d, nil
}

// A Scanner searches with one scratch space, so for one goroutine at a time.
type Scanner struct {
	database *Database
	scratch  *C.hs_scratch_t
}

// NewScanner allocates a scratch space. Like make, it panics when memory is out.
func (d *Database) NewScanner() *Scanner {
	var scratch *C.hs_scratch_t
	for _, db := range d.parts {
		if status := C.hs_alloc_scratch(db, &scratch); status != C.HS_SUCCESS {
			panic(fmt.Sprintf("libhs: cannot allocate scratch space: error %d", status))
		}
	}
	s := &Scanner{d, scratch}
	runtime.AddCleanup(s, func(scratch *C.hs_scratch_t) { C.hs_free_scratch(scratch) }, scratch)
	return s
}

// Scan appends every occurrence in text to hits.
func (s *Scanner) Scan(hits []literals.Hit, text []byte) []literals.Hit {
	defer runtime.KeepAlive(s)
	for parts := s.database.parts; len(parts) > 0 && len(text) > 0; {
		room := hits[len(hits):cap(hits)]
		count := int(C.scan(parts[0], s.scratch, (*C.char)(unsafe.Pointer(&text[0])), C.uint(len(text)),
			(*C.hit)(unsafe.Pointer(unsafe.SliceData(room))), C.size_t(len(room))))
		switch {
		case count < 0:
			panic(fmt.Sprintf("libhs: scan failed with error %d", count)) // only misuse can cause it
		case count > len(room):
			hits = slices.Grow(hits, 2*count)
		default:
			hits, parts = hits[:len(hits)+count], parts[1:]
		}
	}
	return hits
}
