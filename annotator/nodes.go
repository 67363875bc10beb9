package annotator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"sidenote/patterns"
)

// Nodes is what has been learnt about each node, by [StreamInfo.Node].
type Nodes map[string]Node

// A Node is what its healthy lines and its data directory reveal about one node.
type Node struct {
	Version string `json:"version,omitempty"`
	// Replicas gives the identity of each replica's database.
	Replicas map[string]string `json:"replicas,omitempty"`
	// Registry, if set, knows better than the log, in which a client can forge lines.
	Registry Registry `json:"-"`
}

// A Registry is a node's own record of its databases. It is safe for concurrent use.
type Registry interface {
	// Refresh reads the record again if it has changed. The sources call it, so that delivery never waits for a file.
	Refresh()
	// Describe looks an event's database up by its Replica, or else by its Database.
	// If it knows that database, it sets Database, DatabaseName and ReplicaPath.
	Describe(e *Event) (known bool)
}

func (n Nodes) clone() Nodes { return Nodes{}.merge(n) }

func (n Nodes) merge(other Nodes) Nodes {
	for key, node := range other {
		known := n[key]
		for replica, database := range node.Replicas {
			known.addReplica(replica, database)
		}
		n[key] = Node{cmp.Or(node.Version, known.Version), known.Replicas, cmp.Or(node.Registry, known.Registry)}
	}
	return n
}

// learn believes a line about a replica only where the registry has
// nothing to say, as for a database that was deleted, and then only the first.
func (n Nodes) learn(key string, f fact) {
	node := n[key]
	node.Version = cmp.Or(strings.Clone(f.version), node.Version)
	isSettled := f.replica != "" && node.Registry != nil &&
		(node.Replicas[f.replica] != "" || node.Registry.Describe(&Event{Replica: f.replica}))
	if f.replica != "" && !isSettled {
		node.addReplica(f.replica, f.database)
	}
	n[key] = node
}

func (n *Node) addReplica(replica, database string) {
	if n.Replicas == nil {
		n.Replicas = map[string]string{}
	}
	if database != "" && n.Replicas[replica] != database {
		n.Replicas[strings.Clone(replica)] = strings.Clone(database)
	}
}

// upgradeAdvice says whether a release that fixed the error is still ahead of the node.
func upgradeAdvice(record *patterns.Record, version string) string {
	fixed := "A bug that causes this was fixed in " + record.FixedIn
	// The node's version says nothing about a module's library, an SDK or the CLI.
	elsewhere := slices.Contains([]string{"sdk", "cli", "web", "engines", "install", "toolchain"}, record.Subsystem) ||
		strings.HasPrefix(record.Subsystem, "module-") || record.Only == patterns.InModule
	running, release := "v"+version, "v"+strings.TrimPrefix(record.FixedIn, "v")
	switch {
	case elsewhere || !semver.IsValid(running) || !semver.IsValid(release):
		return fixed + ": upgrade if you use an older release."
	case semver.Compare(running, release) < 0:
		return fmt.Sprintf("%s, and this node runs %s: upgrading should help.", fixed, version)
	default:
		return fmt.Sprintf("%s, and this node already runs %s: that fix does not help here.", fixed, version)
	}
}
