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
	"github.com/spf13/pflag"

	"sidenote/patterns"
	"sidenote/sources"
)

// systemConfigVariable names the service's config, if that is not where the package puts it.
const systemConfigVariable = "SIDENOTE_SYSTEM_CONFIG"

// nodeKeys describe this machine's node. The service's other keys, such as its outputs and filters, are its own.
var nodeKeys = []string{
	"data-dir", "file", "stderr", "unit", "identifier", "journal-dir", "node-url", "backup-dir", "database-name", "catalog",
}

// systemConfig gives the path of the service's config, or "" if there is none or --config replaces it.
func systemConfig(cmd *cobra.Command) string {
	path := cmp.Or(os.Getenv(systemConfigVariable), "/etc/sidenote/config.yaml")
	if _, err := os.Lstat(path); cmd.Flags().Changed("config") || errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// takeSystemRedact adds the service's patterns to --redact. It does so whatever the sources and the other
// keys are, since the service's logs can also be named, piped in or found without its config.
func takeSystemRedact(cmd *cobra.Command) {
	path, flag := systemConfig(cmd), cmd.Flags().Lookup("redact")
	if path == "" || flag == nil {
		return
	}
	settings, err := readConfig(path)
	if err == nil {
		_, err = apply(settings, cmd.Flags(), func(other *pflag.Flag) bool { return other == flag })
	}
	if err != nil {
		warnf("warning: secrets that only the service's `redact` knows may be shown: %v", err)
	}
}

// applySystemConfig is for a command that was given no source. Unless there is a --config, it sets the
// flags that the command line left alone from the service's config, and gives that file's [nodeKeys].
// Nobody asked for this file, so whatever is wrong with it is only a note.
func applySystemConfig(cmd *cobra.Command) map[string][]string {
	path := systemConfig(cmd)
	if path == "" {
		return nil
	}
	values, err := readNodeKeys(cmd.Root(), path)
	if err != nil {
		warnf("note: going on without %s: %v", path, err)
		return nil
	}
	if len(values) > 0 {
		warnf("taking the node's sources, names and catalogs from %s", path)
	}
	for name, texts := range values {
		if flag := cmd.Flags().Lookup(name); flag != nil && !flag.Changed {
			_ = setFlag(flag, texts) // readNodeKeys has tried them
		}
	}
	return values
}

func readNodeKeys(root *cobra.Command, path string) (map[string][]string, error) {
	settings, err := readConfig(path)
	if err := cmp.Or(err, checkKeys(root, settings)); err != nil {
		return nil, err
	}
	isNodeKey := func(flag *pflag.Flag) bool { return slices.Contains(nodeKeys, flag.Name) }
	values, err := apply(settings, newFollow().Flags(), isNodeKey) // a trial
	if err != nil {
		return nil, err
	}
	// The package's config names the usual place, wherever the node is.
	for _, dir := range values["data-dir"] {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the data-dir %s does not exist", dir)
		}
	}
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
	return values, nil
}

// filesMatching expands the service's globs, and leaves its pipes alone.
func filesMatching(globs ...string) (files []string) {
	for _, glob := range globs {
		matches, _ := filepath.Glob(glob) // a bad pattern matches nothing
		files = append(files, slices.DeleteFunc(matches, sources.IsPipe)...)
	}
	return files
}
