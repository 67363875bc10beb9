package annotator

import (
	"cmp"
	"slices"
	"strings"

	"sidenote/internal/text"
	"sidenote/patterns"
)

// enrich adds to an event what is known about its node at this point of the logs.
// It reports whether the event may be about the database that the options ask for.
func (d *delivery) enrich(e *Event, r *result, stream *Stream) (wanted bool) {
	node, known := d.nodes[stream.info.nodeOf(r.writer)]
	if !known {
		node = d.nodes[stream.info.Node]
	}
	if e.Channel == UnknownChannel && stream.hasBanner {
		e.Channel = Console
	}
	if e.Matched != nil && e.Matched.FixedIn != "" {
		e.Upgrade = upgradeAdvice(e.Matched, node.Version)
	}
	database := node.database(e.Replica, e.Database)
	e.Database, e.ReplicaPath = database.Identity, database.Path
	if len(database.Names) > 0 {
		e.DatabaseName = database.Names[0]
	}
	e.DatabaseName = cmp.Or(d.options.DatabaseNames[e.Database], e.DatabaseName)
	e.Fix = text.WithReplica(e.Fix, e.ReplicaPath)
	if e.Severity != 0 && e.Group == "" {
		e.Group = groupOf(e)
	}
	if d.options.Witness != nil && e.Severity != 0 {
		d.options.Witness.Examine(e)
	}
	return d.options.wantsDatabase(e, database.Names)
}

// Steps gives all steps of an event's record, with its captures and its replica's path filled in.
func (e *Event) Steps() (steps []string) {
	if e.Matched == nil {
		return nil
	}
	for _, step := range e.Matched.Solutions {
		if strings.TrimSpace(step) != "" { // as a draft has it
			steps = append(steps, text.WithReplica(patterns.Quote(step, e.Captures.Get), e.ReplicaPath))
		}
	}
	return steps
}

// wantsDatabase is given the database's names in the node's own records.
func (o *Options) wantsDatabase(e *Event, names []string) bool {
	if o.Database == "" {
		return true
	}
	if e.Database == "" {
		inAModule := e.InModule && e.Replica != ""
		return !inAModule && (e.Severity == patterns.Critical || o.Milestones)
	}
	isAsked := func(name string) bool { return strings.EqualFold(name, o.Database) }
	identity := strings.TrimPrefix(strings.ToLower(o.Database), "0x")
	return isAsked(e.DatabaseName) || slices.ContainsFunc(names, isAsked) || strings.HasPrefix(e.Database, identity)
}
