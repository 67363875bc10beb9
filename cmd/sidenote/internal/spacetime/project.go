package spacetime

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/titanous/json5"

	"sidenote/internal/paths"
	"sidenote/internal/statefile/bounded"
)

const projectName = "spacetime.json"

// An entry is an object of a project's files: a database's settings, each with the file that gave it.
type entry struct {
	settings map[string]choice
	children []entry
}

// readProject gives the settings of each database in the project that a folder belongs to, if any.
func readProject(folder, env string) ([]map[string]choice, error) {
	folder = paths.Absolute(folder)
	for !paths.Exists(filepath.Join(folder, projectName)) {
		if folder == filepath.Dir(folder) {
			return nil, nil
		}
		folder = filepath.Dir(folder)
	}
	names := []string{projectName, "spacetime.local.json"}
	if env != "" {
		names = append(names, "spacetime."+env+".json", "spacetime."+env+".local.json")
	}
	var root entry
	for _, name := range names {
		path := filepath.Join(folder, name)
		data, err := bounded.ReadFile(path, 1<<20)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		var object map[string]any
		if err := json5.Unmarshal(data, &object); err != nil {
			return nil, fmt.Errorf("%s is not valid JSON5: %w", path, err)
		}
		root.overlay(object, path)
	}
	return root.flatten(nil), nil
}

// overlay replaces settings key by key, and children by their position.
func (e *entry) overlay(object map[string]any, path string) {
	if e.settings == nil {
		e.settings = map[string]choice{}
	}
	for _, key := range []string{"database", "server", "anon_identity", "anon-identity"} {
		if value, given := object[key]; value != nil {
			e.settings[key] = choice{fmt.Sprint(value), fmt.Sprintf("%q in %s", key, path)}
		} else if given {
			e.settings[key] = choice{}
		}
	}
	children, _ := object["children"].([]any)
	if e.children == nil && children != nil {
		e.children = make([]entry, len(children))
	}
	for i := range min(len(children), len(e.children)) {
		child, _ := children[i].(map[string]any)
		e.children[i].overlay(child, path)
	}
}

// flatten lists the entry and all below it. A child inherits what it does not set.
func (e *entry) flatten(parent map[string]choice) []map[string]choice {
	settings := map[string]choice{}
	maps.Copy(settings, parent)
	maps.Copy(settings, e.settings)
	all := []map[string]choice{settings}
	for i := range e.children {
		all = append(all, e.children[i].flatten(settings)...)
	}
	return all
}
