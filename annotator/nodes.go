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
		n[key] = Node{cmp.Or(node.Version, n[key].Version), n[key].Replicas, cmp.Or(node.Registry, n[key].Registry)}
		for replica, database := range node.Replicas {
			n.learn(key, fact{replica: replica, database: database})
		}
	}
	return n
}

// learnFromLog believes a line about a replica only where the registry has
// nothing to say, as for a database that was deleted, and then only the first.
func (n Nodes) learnFromLog(key string, f fact) {
	if node := n[key]; node.Registry != nil && f.replica != "" {
		if node.Registry.Describe(&Event{Replica: f.replica}) || node.Replicas[f.replica] != "" {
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
	if l.replica != "" && l.database != "" && node.Replicas[l.replica] != l.database {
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
