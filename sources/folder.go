package sources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources/internal/rotation"
)

// programTypes hold the text of errors that never happened.
var programTypes = []string{".wasm", ".exe", ".dll", ".so", ".dylib", ".rlib", ".rs", ".ts", ".js", ".cs", ".cpp", ".h"}

// logsIn lists the logs at a path: the file itself, or what lies below a folder.
func logsIn(path string, onError func(error)) []string {
	if !paths.IsFolder(path) {
		return []string{path} // the caller reports what is wrong with it
	}
	w := folderWalk{links: []string{path}, seen: map[string]bool{}}
	for i := 0; i < len(w.links); i++ { // a visit may add links
		resolved, err := filepath.EvalSymlinks(paths.Absolute(w.links[i]))
		if err != nil {
			resolved = w.links[i] // the visit meets the error again
		}
		w.visit(w.links[i], resolved)
	}
	for _, err := range w.errors {
		onError(err)
	}
	if len(w.logs) == 0 && len(w.errors) == 0 {
		onError(fmt.Errorf("%s holds no logs", path))
	}
	rotation.Sort(w.logs, isLog)
	slices.SortStableFunc(w.logs, func(a, b string) int { return strings.Compare(folderKey(a), folderKey(b)) })
	return w.logs
}

// A folderWalk finds each log below a folder once, however many links lead to the log. Links are followed last, since a
// file's own path tells best whose log it is.
type folderWalk struct {
	links  []string        // still to follow
	seen   map[string]bool // files and folders, by their paths without links
	logs   []string
	errors []error
}

func (w *folderWalk) visit(path, resolved string) {
	if w.seen[resolved] {
		return
	}
	w.seen[resolved] = true
	switch info, err := os.Stat(path); {
	case err != nil:
		w.errors = append(w.errors, err)
	case info.IsDir():
		w.list(path, resolved)
	case info.Mode().IsRegular() && !slices.Contains(programTypes, filepath.Ext(path)):
		w.logs = append(w.logs, path)
	}
}

// list visits a folder's entries. Of a node's own folders it takes only the logs.
func (w *folderWalk) list(dir, resolved string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.errors = append(w.errors, err)
	}
	holdsData := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return node.IsData(e.Name()) })
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		switch isLogFolder := node.LeadsToLogs(path); {
		case strings.HasPrefix(name, "."), node.IsData(name):
		case holdsData && !isLogFolder && !strings.Contains(name, ".log"):
		case entry.IsDir(), entry.Type().IsRegular():
			w.visit(path, filepath.Join(resolved, name))
		case isLogFolder || !paths.IsFolder(path): // a link to another folder may lead anywhere
			w.links = append(w.links, path)
		}
	}
}

// folderKey sorts a folder's files before its subfolders' files, so that a node's log comes before its modules'.
func folderKey(path string) string {
	dir, _ := filepath.Split(path)
	return strings.ReplaceAll(dir, string(filepath.Separator), "\x00")
}
