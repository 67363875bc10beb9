package sources

import "sidenote/internal/node"

// NodeState says whether a node runs in a data directory.
//
// Deprecated: Run `sidenote check --format json`, which tells this and more.
type NodeState = node.State

// The states.
//
// Deprecated: See [NodeState].
const (
	Running      = node.Running
	Stopped      = node.Stopped
	StateUnknown = node.Unknown
)

// DiskSpace is the room on a file system, for a user who is not root.
//
// Deprecated: See [ProbeDisk].
type DiskSpace = node.Disk

// FindDataDir finds the data directory of this machine's node.
//
// Deprecated: This is plumbing of the sidenote command.
func FindDataDir() (string, error) {
	dir, err := node.Find()
	return string(dir), err
}

// RequireDataDir fails if no node has run in dir.
//
// Deprecated: This is plumbing of the sidenote command.
func RequireDataDir(dir string) error { return node.Dir(dir).Require() }

// ProbeNode tells whether a node runs in dataDir, and how that is known.
//
// Deprecated: See [NodeState].
func ProbeNode(dataDir string) (_ NodeState, evidence string) { return node.Dir(dataDir).State() }

// ProbeDisk measures the file system that holds dir.
//
// Deprecated: This is plumbing of the sidenote command.
func ProbeDisk(dir string) (DiskSpace, error) { return node.MeasureDisk(dir) }
