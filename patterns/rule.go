package patterns

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"sidenote/patterns/internal/template"
)

// With less fixed text than this, a pattern is generic, unless its record says otherwise.
const (
	distinctWords = 3
	distinctChars = 18
)

// A rule is a record made ready for matching. A run tries few of its rules, so each is prepared on first use.
type rule struct {
	*Record
	order    int      // in which the records were loaded
	required []string // as [template.Required] gives them
	previous *rule    // the rule that had this slug before
	once     sync.Once

	// These are set by prepare.
	pattern     *template.Pattern
	loose       *template.Pattern // of a pair
	joints      []joint
	names       []string // of the captures
	fixedBytes  int
	generic     bool
	endsInError bool
}

func newRule(record *Record, order int) (*rule, error) {
	if record.MessagePattern == "" {
		return nil, errors.New(`it has no "messagePattern", and no earlier record has this slug`)
	}
	if !slices.Contains([]Role{"", Wrapper, Final}, record.Role) {
		return nil, fmt.Errorf("unknown role %q: use %s or %s", record.Role, Wrapper, Final)
	}
	if !slices.Contains([]Scope{"", InModule, OutsideModule, InCheck, InQuestion}, record.Only) {
		return nil, fmt.Errorf(`unknown value %q of "only": use %s or %s`, record.Only, InModule, OutsideModule)
	}
	if record.Builtin && record.Only == InQuestion { // its long pattern would slow every start
		return &rule{Record: record, order: order}, nil
	}
	pattern := record.MessagePattern
	if record.isPair() {
		pattern, _ = loosen(pattern)
	}
	required, err := template.Required(pattern)
	if err != nil {
		return nil, fmt.Errorf("unusable messagePattern: %w", err)
	}
	return &rule{Record: record, order: order, required: required}, nil
}

// prepare must be called before a rule is matched. It is safe for concurrent use.
func (r *rule) prepare() *rule {
	r.once.Do(r.parse)
	return r
}

func (r *rule) parse() {
	r.pattern = template.Parse(r.MessagePattern)
	if loose, joints := loosen(r.MessagePattern); r.isPair() && joints != nil {
		r.loose, r.joints = template.Parse(loose), joints
	}
	words, chars := 0, 0
	for _, piece := range r.pattern.Fixed {
		r.fixedBytes += len(piece)
		for word := range strings.FieldsSeq(piece) {
			chars += len(word)
			if strings.ContainsFunc(word, unicode.IsLetter) {
				words++
			}
		}
	}
	r.generic = words < distinctWords || chars < distinctChars
	if r.Generic != nil {
		r.generic = *r.Generic
	}
	r.names = captureNames(r.Record, r.pattern.Groups)
	r.endsInError = endsInError(r)
}

func (r *rule) matchAt(fixed, captures []Span) Match {
	return Match{Record: r.Record, rule: r, Names: r.names, Fixed: fixed, Captures: captures}
}

func (r *rule) appliesIn(context Context) bool {
	return r.Only == "" || r.Only == InModule && context.Module || r.Only == OutsideModule && !context.Module
}

// captureNames takes each name from the regexp's group, the record's list or the
// message's placeholder. A capture without a name of its own gets its position, from 1.
func captureNames(record *Record, groups []string) []string {
	names := slices.Clone(groups)
	given := record.CaptureNames
	if given == nil && len(names) > 0 {
		_, given = splitFormat(record.ErrorMessage)
	}
	for i := range names {
		if len(given) == len(names) {
			names[i] = cmp.Or(names[i], given[i])
		}
		if names[i] == "" || slices.Contains(names[:i], names[i]) {
			names[i] = strconv.Itoa(i + 1)
		}
	}
	return names
}
