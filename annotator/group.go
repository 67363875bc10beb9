package annotator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sidenote/annotator/internal/wording"
	"sidenote/internal/text"
)

// groupOf gives the hash that the events of one problem share.
func groupOf(e *Event) string {
	name := e.Fault
	if name == "" && e.Record != nil {
		name = e.Record.Repo + " " + e.Slug
	}
	name = cmp.Or(name, e.Slug)
	database := cmp.Or(e.Database, e.Replica)
	switch {
	case !e.InModule && e.ClaimsDamage():
		return GroupOf(name, database)
	case !e.InModule:
		return GroupOf(name, e.Fingerprint)
	case e.Origin.Line > 0:
		if e.Confidence != High {
			name = "" // a guess may change with the message's values
		}
		return GroupOf(database, e.Function, e.Origin.File, strconv.Itoa(e.Origin.Line), name)
	case e.hasUsersRecord():
		return GroupOf(database, e.Function, name)
	case e.Confidence != High:
		return GroupOf(database, e.Function, wording.Key(cmp.Or(e.Template, e.Message)))
	default: // a built-in record may stand for any exception that a module throws
		return GroupOf(database, e.Function, name, wording.Key(e.Message))
	}
}

// GroupOf makes an [Event.Group] from whatever tells a problem apart.
func GroupOf(parts ...string) string { return hexID(text.Hash(parts...)) }

// Only built-in records say what kind of advice they have.
func (e *Event) hasUsersRecord() bool { return e.Record != nil && e.Record.Advice == "" }

// ClaimsDamage reports whether an event says that a database's stored files are damaged.
func (e *Event) ClaimsDamage() bool {
	return e.Matched != nil && e.Confidence == High &&
		slices.ContainsFunc(e.Matched.Tags, func(tag string) bool { return strings.HasPrefix(tag, "damage") })
}

// IsRefusal reports whether an event is the error that a reducer returned to its
// caller, such as "not enough gold". That is usually the module working as intended.
func (e *Event) IsRefusal() bool {
	return e.InModule && e.Level == LevelError && e.Function != "" && e.Origin.File == "" &&
		(e.Confidence != High || e.hasUsersRecord())
}
