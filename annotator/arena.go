package annotator

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

// An arena holds the strings and slices of one job's events, and is used again for the next job. See [Options.Borrow].
// One that does not lend puts each on the heap, where it lasts.
type arena struct {
	lends    bool
	text     []byte
	spans    []patterns.Span
	captures []Capture
	also     []Also
}

func (a *arena) reset(lends bool) {
	*a = arena{lends, a.text[:0], a.spans[:0], a.captures[:0], a.also[:0]}
}

// keep copies a string.
func (a *arena) keep(s string) string {
	if !a.lends {
		return strings.Clone(s)
	}
	a.text = append(a.text, s...)
	return dialect.View(a.text[len(a.text)-len(s):])
}

func (a *arena) keepBytes(b []byte) string { return a.keep(dialect.View(b)) }

// keepAll copies items, if need be into one of the arena's slices.
func keepAll[T any](a *arena, store *[]T, items []T) []T {
	switch {
	case len(items) == 0:
		return nil
	case !a.lends:
		return slices.Clone(items)
	}
	*store = append(*store, items...)
	return slices.Clip((*store)[len(*store)-len(items):])
}
