package incident

import (
	"cmp"
	"fmt"
	"maps"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// noteReplicas tells of a publish that has cleared a database: that gives it a new replica, and leaves the old one behind.
func (t *Tracker) noteReplicas(o *check.Observation) {
	if len(o.Databases) == 0 { // the control database may be away for a while
		return
	}
	replicas, isLeft := map[string]string{}, map[string]bool{}
	for _, r := range o.Unreferenced {
		if isLeft[r.Replica] = true; t.node.Replicas[r.Identity] == r.Replica {
			replicas[r.Identity] = r.Replica // the publish removes the database before it makes it again
		}
	}
	for _, d := range o.Databases {
		old := t.node.Replicas[d.Identity]
		if replicas[d.Identity] = cmp.Or(d.Replica, old); !isLeft[old] || d.Replica == "" {
			continue
		}
		e := OwnEvent(DatabaseCleared, patterns.Error, "A publish has deleted a database's data",
			fmt.Sprintf("Database %s began anew in replica %s. Its rows are still in replica %s.", d.Label(), d.Replica, old),
			text.WithDataDir("If that was meant, nothing needs doing. Otherwise remove nothing, and run "+
				"`sidenote restore <data dir> <new folder> --replica "+old+"`, which prints the lines that bring the rows back.",
				o.Node.DataDir))
		// It is news and not a state, so it has no evidence to go away.
		e.Database, e.DatabaseName, e.Group, e.Evidence = d.Identity, d.Name, annotator.GroupOf(DatabaseCleared, d.Key()), nil
		t.announce(t.stamped(e, o.At))
	}
	if !maps.Equal(replicas, t.node.Replicas) {
		t.node.Replicas = replicas
		t.node.changed()
	}
}
