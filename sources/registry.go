package sources

import (
	"cmp"
	"sync"
	"sync/atomic"

	"sidenote/annotator"
	"sidenote/internal/node"
)

// A registry answers from a node's control database, and reads it again when it has changed.
type registry struct {
	dir node.Dir

	reading sync.Mutex
	stamp   node.Stamp
	// known holds a map[string]entry, by replica and by identity.
	known atomic.Value
}

type entry struct{ identity, name, replicaPath string }

// describeNode gives what a data directory says about its node. Any other path says nothing.
func describeNode(path string) annotator.Node {
	dir := node.Dir(path)
	if dir.Used() != nil {
		return annotator.Node{}
	}
	return annotator.Node{Version: dir.Version(), Registry: &registry{dir: dir}}
}

// Describe implements [annotator.Registry].
func (r *registry) Describe(e *annotator.Event) (known bool) {
	entries, _ := r.known.Load().(map[string]entry)
	found := cmp.Or(entries[e.Replica], entries[e.Database])
	if known = found != (entry{}); known {
		e.Database, e.DatabaseName, e.ReplicaPath = found.identity, found.name, found.replicaPath
	}
	return known
}

// Refresh implements [annotator.Registry]. It keeps what it knew if the control database cannot be read.
func (r *registry) Refresh() {
	r.reading.Lock()
	defer r.reading.Unlock()
	stamp := r.dir.DatabasesStamp()
	if stamp == r.stamp {
		return
	}
	r.stamp = stamp
	databases, err := r.dir.Databases()
	if err != nil {
		return // `sidenote check` tells why
	}
	entries := map[string]entry{}
	for replica, database := range databases {
		entries[replica] = entry{database.Identity, database.Name(), string(r.dir.Replica(database.Replica))}
		entries[database.Identity] = entries[replica]
	}
	r.known.Store(entries)
}
