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

typedef struct { uint32_t literal, end; } hit;
typedef struct { hit *hits; size_t room, count; uint32_t offset; } collector;

static int collect(unsigned id, unsigned long long from, unsigned long long to, unsigned flags, void *context) {
	collector *c = context;
	if (c->count < c->room) c->hits[c->count] = (hit){id, c->offset + to};
	c->count++;
	return 0;
}

// scan returns the number of hits, of which it stores those that fit, or a negative error.
static long long scan(const hs_database_t *db, hs_scratch_t *scratch, const char *text, unsigned size,
		uint32_t offset, hit *hits, size_t room) {
	collector c = {hits, room, 0, offset};
	hs_error_t err = hs_scan(db, text, size, 0, scratch, collect, &c);
	return err == HS_SUCCESS ? (long long)c.count : err;
}
*/
import "C"

import (
	"bytes"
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

// A Database is a compiled set of literals.
type Database struct{ db *C.hs_database_t }

// Compile builds the database of one or more literals.
func Compile(texts []string) (*Database, error) {
	if Version() == "" {
		return nil, errors.New("this processor lacks the instructions that Hyperscan needs: use --engine go")
	}
	expressions := make([]*C.char, len(texts))
	lengths := make([]C.size_t, len(texts))
	ids := make([]C.uint, len(texts))
	for i, text := range texts {
		expressions[i], lengths[i], ids[i] = C.CString(text), C.size_t(len(text)), C.uint(i)
		defer C.free(unsafe.Pointer(expressions[i]))
	}
	var db *C.hs_database_t
	var failure *C.hs_compile_error_t
	status := C.hs_compile_lit_multi(&expressions[0], nil, &ids[0], &lengths[0], C.uint(len(texts)),
		C.HS_MODE_BLOCK, nil, &db, &failure)
	if status != C.HS_SUCCESS {
		defer C.hs_free_compile_error(failure)
		return nil, fmt.Errorf("libhs: %s", C.GoString(failure.message))
	}
	C.trim()
	d := &Database{db}
	runtime.AddCleanup(d, func(db *C.hs_database_t) { C.hs_free_database(db) }, db)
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
	if status := C.hs_alloc_scratch(d.db, &scratch); status != C.HS_SUCCESS {
		panic(fmt.Sprintf("libhs: cannot allocate scratch space: error %d", status))
	}
	s := &Scanner{d, scratch}
	runtime.AddCleanup(s, func(scratch *C.hs_scratch_t) { C.hs_free_scratch(scratch) }, scratch)
	return s
}

// pieceSize is about how much one call of libhs scans. During a longer call, Go's scheduler takes the processor back
// and then keeps a thread polling, which costs a tenth of a core.
const pieceSize = 8 << 10

// Scan appends every occurrence in text to hits. No literal may hold a newline.
func (s *Scanner) Scan(hits []literals.Hit, text []byte) []literals.Hit {
	defer runtime.KeepAlive(s)
	for start := 0; start < len(text); {
		_, rest, _ := bytes.Cut(text[min(start+pieceSize, len(text)):], []byte("\n"))
		end := len(text) - len(rest)
		room := hits[len(hits):cap(hits)]
		count := int(C.scan(s.database.db, s.scratch, (*C.char)(unsafe.Pointer(&text[start])), C.uint(end-start),
			C.uint32_t(start), (*C.hit)(unsafe.Pointer(unsafe.SliceData(room))), C.size_t(len(room))))
		switch {
		case count < 0:
			panic(fmt.Sprintf("libhs: scan failed with error %d", count)) // only misuse can cause it
		case count > len(room):
			hits = slices.Grow(hits, 2*count)
		default:
			hits, start = hits[:len(hits)+count], end
		}
	}
	return hits
}
