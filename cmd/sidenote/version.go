package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"sidenote/patterns"
)

// version is written only here: packages and man pages ask the binary for it.
const version = "0.1.0"

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the matching engine and the catalog's size",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := new(catalogFlags).load()
			if err != nil {
				return err
			}
			engine := string(patterns.DefaultEngine())
			if libhs := patterns.HyperscanVersion(); libhs != "" {
				engine += " (libhs " + libhs + ")"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "sidenote %s %s/%s\nengine: %s\ncatalog: %d records, version %s\n",
				version, runtime.GOOS, runtime.GOARCH, engine, len(catalog.Records()), catalog.Version())
			return err
		},
	}
}
