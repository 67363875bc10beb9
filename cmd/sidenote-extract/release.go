package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"sidenote/cmd/sidenote-extract/internal/catalog"
	"sidenote/internal/statefile/bounded"
	"sidenote/patterns/builtin"
)

var commitHash = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)

// addRelease merges a checkout, or a folder of unpacked packages, into the built-in catalog, and lists the release's
// messages that have no advice yet.
func addRelease(o options, dir string, stdout io.Writer, notes *log.Logger) error {
	facts, err := catalog.Open(o.update)
	if err != nil {
		return err
	}
	checkout, err := os.MkdirTemp("", "sidenote-extract")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(checkout) }() // a copy that stays does no harm
	release, source := builtin.Release{Version: o.release, Commit: strings.ToLower(o.commit)}, dir
	if err := layOutPackages(&release, dir, checkout); err != nil {
		return err
	} else if release.Only != nil {
		source = checkout
	}
	found, err := extract(builtin.Repo, source, notes)
	if err != nil {
		return err
	}
	if release.Commit == "" {
		if release.Commit, err = headOf(dir); err != nil {
			return err
		}
	}
	added, err := facts.Add(release, found)
	if err != nil {
		return err
	}
	if err := facts.Save(); err != nil {
		return fmt.Errorf("save the catalog: %w", err)
	}
	unadvised := facts.Unadvised(o.release)
	for _, fact := range unadvised {
		_, err := fmt.Fprintf(stdout, "%s\t%s\t%s:%d\t%q\n",
			fact.Slug, strings.Join(fact.Releases, ","), fact.File, fact.Line, fact.Message)
		if err != nil {
			return err
		}
	}
	notes.Printf("release %s: %d new, %d without advice", o.release, added, len(unadvised))
	return nil
}

// headOf asks git for a checkout's commit. Source that was only unpacked
// inside another repository must not get the commit of that repository.
func headOf(checkout string) (string, error) {
	out, err := exec.Command("git", "-C", checkout, "rev-parse", "--show-prefix", "HEAD").CombinedOutput()
	answer := strings.TrimSpace(string(out))
	if err != nil {
		return "", fmt.Errorf("git cannot tell the commit of %s (%w: %s): give --commit", checkout, err, answer)
	}
	if !commitHash.MatchString(answer) {
		return "", fmt.Errorf("%s is not the top of a git checkout: give --commit", checkout)
	}
	return answer, nil
}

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
