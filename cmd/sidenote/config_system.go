package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"sidenote/patterns"
	"sidenote/sources"
)

// systemConfigVariable names the service's config, if that is not where the package puts it.
const systemConfigVariable = "SIDENOTE_SYSTEM_CONFIG"

// nodeKeys describe this machine's node. The service's other keys, such as its outputs and filters, are its own.
var nodeKeys = []string{
	"data-dir", "file", "stderr", "unit", "identifier", "journal-dir", "node-url", "backup-dir", "database-name", "catalog",
}

// takeSystemConfig reads the service's config, unless --config replaces it. Every command with --redact must call
// it: the service's patterns apply whatever the sources and the other keys are, since the service's logs can also be
// named, piped in or found without its config.
//
// For a command that was given no source, it also sets the flags that the command line left alone from the
// [nodeKeys], and gives those keys' values. Nobody asked for this file, so whatever is wrong with it is only a note.
func takeSystemConfig(cmd *cobra.Command, needsNode bool) map[string][]string {
	flags, path := cmd.Flags(), cmp.Or(os.Getenv(systemConfigVariable), "/etc/sidenote/config.yaml")
	if _, err := os.Lstat(path); flags.Changed("config") || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	settings, readErr := readConfig(path)
	_, err := apply(settings, flags, []string{"redact"})
	if err := cmp.Or(readErr, err); err != nil && flags.Lookup("redact") != nil {
		warnf("warning: secrets that only the service's `redact` knows may be shown: %v", err)
	}
	if !needsNode {
		return nil
	}
	values, err := apply(settings, newFollow().Flags(), nodeKeys) // a trial
	// The package's config names the usual place, wherever the node is.
	for _, dir := range values["data-dir"] {
		if _, statErr := os.Stat(dir); errors.Is(statErr, fs.ErrNotExist) {
			err = fmt.Errorf("the data-dir %s does not exist", dir)
		}
	}
	if err := cmp.Or(readErr, checkKeys(cmd.Root(), settings), err); err != nil {
		warnf("note: going on without %s: %v", path, err)
		return nil
	}
	leaveOutUnusable(values, path)
	if len(values) > 0 {
		warnf("taking the node's sources, names and catalogs from %s", path)
	}
	for name, texts := range values {
		if flag := flags.Lookup(name); flag != nil && !flag.Changed {
			_ = setFlag(flag, texts) // the trial has passed
		}
	}
	return values
}

// leaveOutUnusable removes the pipes, and the catalogs that do not load.
func leaveOutUnusable(values map[string][]string, path string) {
	for _, name := range []string{"file", "stderr"} {
		values[name] = slices.DeleteFunc(values[name], func(source string) bool {
			isPipe := sources.IsPipe(source)
			if isPipe {
				warnf("note: leaving out `%s: %s` of %s: only the service may read its pipe", name, source, path)
			}
			return isPipe
		})
	}
	values["catalog"] = slices.DeleteFunc(values["catalog"], func(catalog string) bool {
		_, err := patterns.Load(catalog)
		if err != nil {
			warnf("note: leaving out a catalog of %s: %v", path, err)
		}
		return err != nil
	})
	maps.DeleteFunc(values, func(_ string, texts []string) bool { return len(texts) == 0 })
}

// filesMatching expands the service's globs, and leaves its pipes alone.
func filesMatching(globs ...string) (files []string) {
	for _, glob := range globs {
		matches, _ := filepath.Glob(glob) // a bad pattern matches nothing
		files = append(files, slices.DeleteFunc(matches, sources.IsPipe)...)
	}
	return files
}
