package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sidenote/cmd/sidenote-extract/internal/catalog"
	"sidenote/internal/statefile/bounded"
	"sidenote/patterns/builtin"
)

// layOutPackages copies the release's unpacked packages in dir to the places that they have in a checkout, and notes
// their folders and their commit in the release. Other packages may lie beside them.
func layOutPackages(release *builtin.Release, dir, checkout string) error {
	crates, _ := fs.Glob(os.DirFS(dir), "spacetimedb*-"+release.Version+"/.cargo_vcs_info.json") // a valid pattern
	npm, _ := fs.Glob(os.DirFS(dir), "package/package.json")
	for _, name := range append(crates, npm...) {
		file := filepath.Join(dir, name)
		// A crate's file has no version, and npm's has no folder and no commit.
		origin := struct {
			Version string
			Folder  string `json:"path_in_vcs"`
			Git     struct{ SHA1 string }
		}{Version: release.Version, Folder: "crates/bindings-typescript"}
		text, err := bounded.ReadFile(file, catalog.MaxFile)
		if err != nil {
			return err
		} else if err := json.Unmarshal(text, &origin); err != nil {
			return fmt.Errorf("read %s: %w", file, err)
		}
		release.Commit, release.Only = cmp.Or(release.Commit, origin.Git.SHA1), append(release.Only, origin.Folder)
		switch {
		case origin.Version != release.Version:
			return fmt.Errorf("%s is of release %s, not %s", file, origin.Version, release.Version)
		case origin.Git.SHA1 != "" && origin.Git.SHA1 != release.Commit:
			return fmt.Errorf("%s is of commit %s, not %s", file, origin.Git.SHA1, release.Commit)
		case !filepath.IsLocal(origin.Folder):
			return fmt.Errorf("%s names a folder outside the repository: %q", file, origin.Folder)
		}
		if err := os.CopyFS(filepath.Join(checkout, origin.Folder), os.DirFS(filepath.Dir(file))); err != nil {
			return fmt.Errorf("copy %s: %w", filepath.Dir(file), err)
		}
	}
	return nil
}
