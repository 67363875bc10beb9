package sources

import (
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"sidenote/annotator"
)

// fileInfo describes the stream of a log file. Its node is the data directory
// that the path lies in, or else the file alone.
func fileInfo(path string) annotator.StreamInfo {
	info := annotator.StreamInfo{Kind: annotator.FromFile, Path: path, Node: path}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return info
	}
	switch dir := filepath.Dir(absolute); filepath.Base(dir) {
	case "logs":
		info.Node = filepath.Dir(dir)
	case "module_logs":
		replica := filepath.Dir(dir)
		info.Node, info.Replica = filepath.Dir(filepath.Dir(replica)), filepath.Base(replica)
	}
	return info
}

// versionIn gives the highest version that has run in a data directory, or "" if that is not known.
func versionIn(dataDir string) string {
	var metadata struct{ Version string }
	data, err := os.ReadFile(filepath.Join(dataDir, "metadata.toml"))
	if err != nil || toml.Unmarshal(data, &metadata) != nil {
		return ""
	}
	return metadata.Version
}
