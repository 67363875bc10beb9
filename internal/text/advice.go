package text

import "strings"

// replicaFolder is how the catalog's advice names the folder of a database's files.
const replicaFolder = "replicas/<id>"

// WithReplica puts a replica's real folder into advice. It may stand in a command, so it is quoted if need be.
// The advice stays as it is if the path is "", or has a backtick, which would end the code span around it.
func WithReplica(advice, path string) string {
	if path == "" || !strings.Contains(advice, replicaFolder) || strings.Contains(path, "`") {
		return advice
	}
	advice = strings.ReplaceAll(advice, "<data dir>/"+replicaFolder, replicaFolder) // the path begins with that
	return strings.ReplaceAll(advice, replicaFolder, ShellWord(path))
}
