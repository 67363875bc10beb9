// Command sidenote-extract prints the error messages of a source tree as
// records, or takes a SpacetimeDB release into the built-in catalog.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sidenote/cmd/internal/manual"
	"sidenote/cmd/sidenote-extract/internal/catalog"
	"sidenote/cmd/sidenote-extract/internal/scan"
	"sidenote/patterns/builtin"
)

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

type options struct{ repo, update, release, commit string }

const (
	exitFailed = 1
	exitUsage  = 2
)

// run gives the exit status.
func run(args []string, stdout, stderr io.Writer) int {
	var o options
	notes := log.New(stderr, "sidenote-extract: ", 0)
	status := exitUsage // until the command runs
	command := &cobra.Command{
		Use:   "sidenote-extract [flags] DIR",
		Short: "Print the error messages of Rust, TypeScript, C# and C++ source as records, one JSON line each",
		Example: "  sidenote-extract --repo me/game ./server > game.jsonl\n" +
			"  sidenote-extract --release v2.14.0 --update patterns/builtin ../SpacetimeDB",
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          func(_ *cobra.Command, args []string) error { return o.check(args) },
		RunE: func(_ *cobra.Command, args []string) error {
			status = exitFailed
			if o.update != "" {
				return addRelease(o, args[0], stdout, notes)
			}
			return printRecords(o.repo, args[0], stdout, notes)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.repo, "repo", "", "the `OWNER/NAME` to put in each record")
	flags.StringVar(&o.update, "update", "",
		"merge DIR, a SpacetimeDB checkout or its unpacked packages, into the built-in catalog in this `FOLDER`")
	flags.StringVar(&o.release, "release", "", "with --update: the release's `TAG`, such as v2.9.0")
	flags.StringVar(&o.commit, "commit", "",
		"with --update: the release's full commit `HASH` (default: the checkout's or the crates')")
	manual.TakeOver(command)
	command.SetArgs(append([]string{}, args...))
	command.SetOut(stdout)
	err := command.Execute()
	if err == nil {
		return 0
	}
	notes.Print(err)
	if status == exitUsage {
		notes.Printf("see sidenote-extract --help")
	}
	return status
}

// check also turns the release's tag into its version.
func (o *options) check(args []string) (err error) {
	switch {
	case len(args) != 1:
		return errors.New("give one folder of source code")
	case o.update == "" && o.release+o.commit != "":
		return errors.New("--release and --commit need --update")
	case o.update == "":
		return nil
	case o.release == "":
		return errors.New("--update needs --release")
	case o.repo != "" && o.repo != builtin.Repo:
		return fmt.Errorf("--update is only for %s: leave --repo out", builtin.Repo)
	case o.commit != "" && !commitHash.MatchString(o.commit):
		return fmt.Errorf("--commit %q is not 40 hex digits", o.commit)
	}
	o.release, err = catalog.Version(o.release)
	return err
}

func printRecords(repo, dir string, stdout io.Writer, notes *log.Logger) error {
	found, err := extract(repo, dir, notes)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		notes.Printf("found no error messages in %s", dir)
	}
	_, err = stdout.Write(catalog.JSONLines(catalog.Records(repo, found)))
	return err
}

// extract finds the messages under dir, and names the files that it skips.
func extract(repo, dir string, notes *log.Logger) ([]scan.Finding, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: give the folder that holds it", dir)
	}
	tree := os.DirFS(dir)
	names, err := scan.Sources(tree)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", dir, err)
	}
	wanted := "Rust, TypeScript, C# or C++ source outside tests"
	if repo == builtin.Repo {
		names = slices.DeleteFunc(names, func(name string) bool { return catalog.Subsystem(name) == "" })
		wanted = "SpacetimeDB source: give the top folder of a checkout, or one with this release's packages"
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no %s", dir, wanted)
	}
	found, skipped := scan.Files(tree, names)
	for _, err := range skipped {
		notes.Printf("skipped %v", err)
	}
	if len(skipped) == len(names) {
		return nil, fmt.Errorf("every source file in %s was skipped", dir)
	}
	return found, nil
}
