package spacetime

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/titanous/json5"

	"sidenote/internal/paths"
	"sidenote/internal/statefile/bounded"
)

const projectName = "spacetime.json"

// A layer is an object of a project's file. Later layers replace settings key by key, and children by their position.
type layer struct {
	object map[string]any
	path   string
}

// readProject gives each database of the project that a folder belongs to, if any.
func readProject(folder, env string) ([]target, error) {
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
	var layers []layer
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
		layers = append(layers, layer{object, path})
	}
	return databasesOf(layers, target{}), nil
}

// databasesOf lists the database that the layers describe, and all below it. It inherits what they do not set.
func databasesOf(layers []layer, t target) []target {
	var children [][]layer
	for _, l := range layers {
		l.set(&t.Database, "database")
		l.set(&t.Server, "server")
		l.set(&t.anonymous, "anon-identity")
		l.set(&t.anonymous, "anon_identity")
		if folder, ok := l.object["module-path"].(string); ok {
			t.module = filepath.Join(filepath.Dir(l.path), folder)
		}
		objects, _ := l.object["children"].([]any)
		if children == nil && objects != nil {
			children = make([][]layer, len(objects))
		}
		for i := range min(len(objects), len(children)) {
			object, _ := objects[i].(map[string]any)
			children[i] = append(children[i], layer{object, l.path})
		}
	}
	all := []target{t}
	for _, child := range children {
		all = append(all, databasesOf(child, t)...)
	}
	return all
}

func (l layer) set(setting *choice, key string) {
	if value, given := l.object[key]; value != nil {
		*setting = choice{fmt.Sprint(value), fmt.Sprintf("%q in %s", key, l.path)}
	} else if given {
		*setting = choice{}
	}
}

// languages has the files by which the command knows a module's language, in the order in which it looks for them.
var languages = [][2]string{
	{"Cargo.toml", "Rust"}, {"*.csproj", "C#"}, {"package.json", "TypeScript"}, {"CMakeLists.txt", "C++"},
}

// language gives the language of the command's module, or "" if no module is found.
func (c Command) language(targets []target) string {
	folders := []string{"spacetimedb", "."}
	if c.has("module-path") {
		folders = []string{c.flags["module-path"]}
	} else if len(targets) == 1 && targets[0].module != "" {
		folders = []string{targets[0].module}
	}
	for _, folder := range folders {
		for _, language := range languages {
			if found, _ := fs.Glob(os.DirFS(folder), language[0]); found != nil { // the patterns are sound
				return language[1]
			}
		}
	}
	return ""
}
