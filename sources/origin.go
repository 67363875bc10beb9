package sources

import (
	"path/filepath"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources/internal/rotation"
)

// fileInfo gives a log file its node and channel. This is the only place where a
// path decides them. A file outside any data directory is a node of its own.
func fileInfo(path string) annotator.StreamInfo {
	current := rotation.Current(absolute(path), isLog)
	info := annotator.StreamInfo{Kind: annotator.FromFile, Path: path, Node: current}
	location := node.Locate(current)
	if location.Dir != "" {
		info.Node, info.Replica = string(location.Dir), location.Replica
	}
	switch {
	case location.NodeLog:
		info.Channel = annotator.NodeLog
	case location.Replica != "":
		info.Channel = annotator.ModuleLog
	}
	return info
}

// isLog reports whether a path is a log's, so that x.1.log beside it is a rotated file.
func isLog(path string) bool { return paths.Exists(path) || node.Locate(path).NodeLog }

// stderrInfo describes a file that was named as a node's stderr. The node is
// that of the data directory which is read with it, if there is one.
func stderrInfo(path, dataDir string) annotator.StreamInfo {
	info := fileInfo(path)
	info.Channel, info.Replica = annotator.Stderr, ""
	if dataDir != "" {
		info.Node = absolute(dataDir)
	}
	return info
}

// absolute keeps the path as it is where there is no working directory.
func absolute(path string) string {
	if resolved, err := filepath.Abs(path); err == nil {
		return resolved
	}
	return path
}
