package sources

import (
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
)

// registryMaxAge is how long a name may be out of date. An unknown database is looked for at once.
const registryMaxAge = time.Second

// A registry answers from a node's control database, and reads it again when it has changed.
type registry struct {
	dir node.Dir

	mutex                 sync.Mutex
	stamp                 node.Stamp
	checkedAt             time.Time
	byReplica, byIdentity map[string]annotator.Database
}

// describeNode gives what a data directory says about its node. Any other path says nothing.
func describeNode(path string) annotator.Node {
	dir := node.Dir(path)
	if dir.Used() != nil {
		return annotator.Node{}
	}
	return annotator.Node{Version: dir.Version(), Registry: &registry{dir: dir}}
}

// Find implements [annotator.Registry].
func (r *registry) Find(replica, identity string) (annotator.Database, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	find := func() (annotator.Database, bool) {
		if database, found := r.byReplica[replica]; found {
			return database, true
		}
		database, found := r.byIdentity[identity]
		return database, found
	}
	if database, found := find(); found && time.Since(r.checkedAt) < registryMaxAge {
		return database, true
	}
	r.refresh()
	return find()
}

// refresh keeps what it knew if the control database cannot be read. `sidenote check` tells why.
func (r *registry) refresh() {
	stamp := r.dir.DatabasesStamp()
	r.checkedAt = time.Now()
	if stamp == r.stamp {
		return
	}
	r.stamp = stamp
	databases, err := r.dir.Databases()
	if err != nil {
		return
	}
	r.byReplica, r.byIdentity = map[string]annotator.Database{}, map[string]annotator.Database{}
	for replica, d := range databases {
		database := annotator.Database{Identity: d.Identity, Names: d.Names, Path: string(r.dir.Replica(replica))}
		r.byReplica[replica], r.byIdentity[d.Identity] = database, database
	}
}
