package sources

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sidenote/internal/node"
)

// logsIn lists the logs at a path: the file itself, or what lies below a folder.
func logsIn(path string, onError func(error)) []string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path} // the caller reports what is wrong with it
	}
	failed := false
	paths := walk(path, func(err error) {
		failed = true
		onError(err)
	})
	if len(paths) == 0 && !failed {
		onError(fmt.Errorf("%s holds no logs", path))
	}
	return paths
}

// walk lists a folder's files before those of its folders, so that a node's log
// comes before its modules'. Of a node's own folders it takes only the logs.
func walk(dir string, onError func(error)) (paths []string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		onError(err)
	}
	holdsData := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return node.IsData(e.Name()) })
	var below []string
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch isLogFolder := node.LeadsToLogs(path); {
		case strings.HasPrefix(name, "."), node.IsData(name):
		case holdsData && !isLogFolder && !strings.Contains(name, ".log"):
		case err != nil:
			onError(err)
		case entry.IsDir(), info.IsDir() && isLogFolder: // other links may loop
			below = append(below, walk(path, onError)...)
		case info.Mode().IsRegular() && !slices.Contains(programTypes, filepath.Ext(name)):
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, oldestFirst)
	return append(paths, below...)
}

var (
	// programTypes hold the text of errors that never happened.
	programTypes = []string{".wasm", ".exe", ".dll", ".so", ".dylib", ".rlib", ".rs", ".ts", ".js", ".cs", ".cpp", ".h"}
)

// oldestFirst orders names as logrotate gives them: x.log-20260101, x.log.2.gz, x.log.1, x.log.
func oldestFirst(a, b string) int {
	split := func(path string) (stem string, age int) {
		stem, suffix, _ := strings.Cut(filepath.Base(path), ".log")
		number, _, _ := strings.Cut(strings.TrimPrefix(suffix, "."), ".")
		if n, err := strconv.Atoi(number); err == nil && n >= 0 {
			return stem, n + 1
		}
		if suffix != "" {
			return stem, 1 << 30
		}
		return stem, 0
	}
	stemA, ageA := split(a)
	stemB, ageB := split(b)
	return cmp.Or(strings.Compare(stemA, stemB), ageB-ageA, strings.Compare(a, b))
}
