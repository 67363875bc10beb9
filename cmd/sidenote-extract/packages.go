package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"sidenote/patterns/builtin"
)

// A manifest is what an unpacked crate or npm package says of itself.
type manifest struct {
	Package struct{ Name, Version string }
	Git     struct{ SHA1 string }
	Folder  string `json:"path_in_vcs"`
}

// readManifest leaves the manifest empty for a folder that is no package.
func readManifest(dir string) (m manifest, err error) {
	read := func(name string, decode func([]byte, any) error, value any) bool {
		text, readErr := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(readErr, fs.ErrNotExist) {
			return false
		}
		err = cmp.Or(err, readErr, decode(text, value))
		return true
	}
	if read(".cargo_vcs_info.json", json.Unmarshal, &m) {
		read("Cargo.toml", toml.Unmarshal, &m)
	} else if read("package.json", json.Unmarshal, &m.Package) {
		m.Folder = "crates/bindings-typescript" // npm does not record it
	}
	return m, err
}

// layOutPackages copies the release's packages in dir to the places that they have in a checkout, and notes their
// folders and their commit in the release. Their dependencies may lie beside them.
func layOutPackages(release *builtin.Release, dir, checkout string) error {
	names, _ := fs.Glob(os.DirFS(dir), "*/src") // the pattern is valid
	for _, name := range names {
		source := filepath.Join(dir, filepath.Dir(name))
		switch m, err := readManifest(source); {
		case err != nil:
			return fmt.Errorf("read the package %s: %w", source, err)
		case !strings.HasPrefix(m.Package.Name, "spacetimedb") || m.Package.Version != release.Version:
		case !filepath.IsLocal(m.Folder):
			return fmt.Errorf("%s names no folder of the repository: %q", source, m.Folder)
		case m.Git.SHA1 != "" && release.Commit != "" && m.Git.SHA1 != release.Commit:
			return fmt.Errorf("%s is from commit %s, and the release from %s", source, m.Git.SHA1, release.Commit)
		default:
			release.Commit, release.Only = cmp.Or(release.Commit, m.Git.SHA1), append(release.Only, m.Folder)
			if err := os.CopyFS(filepath.Join(checkout, m.Folder), os.DirFS(source)); err != nil {
				return fmt.Errorf("copy %s: %w", source, err)
			}
		}
	}
	return nil
}
