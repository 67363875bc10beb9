package annotator

import (
	"cmp"
	"fmt"
	"maps"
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

// A Registry is a node's own record of its databases.
type Registry interface {
	// Find looks a database up by its replica's id, or else by its identity. Either may be "".
	Find(replica, identity string) (Database, bool)
}

// A Database is one of a node's databases. Path is its replica's folder.
type Database struct {
	Identity string
	Names    []string
	Path     string
}

// database gives what is known of the database that an entry names in one way or the other.
func (n Node) database(replica, identity string) Database {
	identity = cmp.Or(identity, n.Replicas[replica])
	if n.Registry != nil && replica+identity != "" {
		if database, found := n.Registry.Find(replica, identity); found {
			return database
		}
	}
	return Database{Identity: identity}
}

func (n Nodes) clone() Nodes {
	copied := make(Nodes, len(n))
	for key, node := range n {
		copied[key] = Node{node.Version, maps.Clone(node.Replicas), node.Registry}
	}
	return copied
}

func (n Nodes) merge(other Nodes) {
	for key, node := range other {
		n.learn(key, fact{version: node.Version})
		for replica, database := range node.Replicas {
			n.learn(key, fact{replica: replica, database: database})
		}
		if node.Registry != nil {
			n[key] = Node{n[key].Version, n[key].Replicas, node.Registry}
		}
	}
}

// learnFromLog believes a line about a replica only where the registry has
// nothing to say, as for a database that was deleted, and then only the first.
func (n Nodes) learnFromLog(key string, f fact) {
	if node := n[key]; node.Registry != nil && f.replica != "" {
		if _, registered := node.Registry.Find(f.replica, ""); registered || node.Replicas[f.replica] != "" {
			return
		}
	}
	n.learn(key, f)
}

func (n Nodes) learn(key string, l fact) {
	node := n[key]
	if l.version != "" {
		node.Version = strings.Clone(l.version)
	}
	if l.replica != "" && node.Replicas[l.replica] != l.database {
		if node.Replicas == nil {
			node.Replicas = map[string]string{}
		}
		node.Replicas[strings.Clone(l.replica)] = strings.Clone(l.database)
	}
	n[key] = node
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
