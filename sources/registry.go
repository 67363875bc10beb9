package sources

import (
	"sync"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
)

// A registry answers from a node's control database, and reads it again when it has changed.
type registry struct {
	dir node.Dir

	reading sync.Mutex
	stamp   node.Stamp

	mutex                 sync.Mutex
	byReplica, byIdentity map[string]controldb.Database
	paths                 map[string]string // by replica
}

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
	r.mutex.Lock()
	defer r.mutex.Unlock()
	database, known := r.byReplica[e.Replica]
	if !known {
		database, known = r.byIdentity[e.Database]
	}
	if known {
		e.Database, e.DatabaseName, e.ReplicaPath = database.Identity, database.Name(), r.paths[database.Replica]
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
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.byReplica, r.byIdentity, r.paths = databases, map[string]controldb.Database{}, map[string]string{}
	for replica, database := range databases {
		r.byIdentity[database.Identity], r.paths[replica] = database, string(r.dir.Replica(replica))
	}
}
