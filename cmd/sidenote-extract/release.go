package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"sidenote/cmd/sidenote-extract/internal/catalog"
	"sidenote/patterns/builtin"
)

var commitHash = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)

// addRelease merges a checkout, or a folder of unpacked packages, into the built-in catalog, and lists the release's
// messages that have no advice yet.
func addRelease(ctx context.Context, o options, dir string, stdout io.Writer, notes *log.Logger) error {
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
		if release.Commit, err = headOf(ctx, dir); err != nil {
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
func headOf(ctx context.Context, checkout string) (string, error) {
	out, err := exec.CommandContext(ctx, "git", "-C", checkout, "rev-parse", "--show-prefix", "HEAD").CombinedOutput()
	answer := strings.TrimSpace(string(out))
	if err != nil {
		return "", fmt.Errorf("git cannot tell the commit of %s (%w: %s): give --commit", checkout, err, answer)
	}
	if !commitHash.MatchString(answer) {
		return "", fmt.Errorf("%s is not the top of a git checkout: give --commit", checkout)
	}
	return answer, nil
}
