package sources

import (
	"slices"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources/internal/rotation"
)

// fileInfo gives a log file its node and channel. This is the only place where a
// path decides them. A file outside any data directory is a node of its own.
func fileInfo(path string) annotator.StreamInfo {
	current := logOf(path)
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

// logOf gives the absolute path that a file had while it was written.
func logOf(path string) string { return rotation.Current(paths.Absolute(path), isLog) }

// isLog reports whether a path is a log's, so that x.1.log beside it is a rotated file.
func isLog(path string) bool { return paths.Exists(path) || node.Locate(path).NodeLog }

// stderrInfo describes a file that was named as a node's stderr. If a data directory is read too, the file belongs to
// that directory's node.
func stderrInfo(path, dataDir string) annotator.StreamInfo {
	info := fileInfo(path)
	info.Channel, info.Replica = annotator.Stderr, ""
	if dataDir != "" {
		info.Node = paths.Absolute(dataDir)
	}
	return info
}

// dataDirAmong gives the data directory whose logs are among these files, or "" if there is not exactly one.
func dataDirAmong(paths []string) (dataDir string) {
	for _, path := range paths {
		info := fileInfo(path)
		if info.Channel == annotator.UnknownChannel {
			continue
		}
		if dataDir != "" && dataDir != info.Node {
			return ""
		}
		dataDir = info.Node
	}
	return dataDir
}

// journalInfo describes the stream of a journal. A single unit or identifier is the node's console, and log, if it is
// not nil, is that node's log file. Several units may be several nodes, and Docker's unit carries all containers.
func journalInfo(query JournalQuery, log *nodeLog) annotator.StreamInfo {
	info := annotator.StreamInfo{Kind: annotator.FromJournal, Path: query.Dir, Node: "journal:" + query.Dir}
	if len(query.Units) > 1 || len(query.Identifiers) > 1 {
		return info
	}
	if len(query.Units)+len(query.Identifiers) == 1 && !slices.Contains(query.Units, "docker.service") {
		info.Channel = annotator.Console
	}
	return log.pair(info)
}
