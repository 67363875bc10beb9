package incident

import (
	"cmp"
	"path/filepath"

	"sidenote/annotator"
	"sidenote/internal/text"
)

// A logKey says which log an entry was read from, as far as that is known.
type logKey struct {
	host string
	// dataDir is set for a log in a data directory. Any other may be any node's.
	dataDir string
	// name is the same for a log and its rotations. Two logs of one name are two
	// nodes' logs, and never two copies of one node's.
	name string
}

func logOf(e *annotator.Event) logKey {
	key := logKey{host: e.Host}
	if e.Channel == annotator.NodeLog || e.Channel == annotator.ModuleLog {
		key.dataDir, key.name = e.Node, e.Channel.String()
		return key
	}
	// Events that were read back from JSON have only their path.
	key.name = text.Clip(filepath.Base(cmp.Or(e.Node, e.Source.Path, string(e.Source.Kind))), maxName)
	return key
}

// anyHost is for what a stream says of itself, which names no host.
func (k logKey) anyHost() logKey { return logKey{dataDir: k.dataDir, name: k.name} }

// sameNode reports whether two logs may be those of one node.
func (k logKey) sameNode(other logKey) bool {
	return agree(k.host, other.host) && agree(k.dataDir, other.dataDir)
}

// agree reports whether two names may be the same, where "" is unknown.
func agree(a, b string) bool { return a == b || a == "" || b == "" }
