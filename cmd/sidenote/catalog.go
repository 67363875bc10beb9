package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/cmd/sidenote/internal/records"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const catalogStatuses = `

Exit status:
  0  The command is done.
  1  A file could not be read, or "catalog check" found an error in a record.
  2  The command line or the config has a mistake.`

func newCatalog() *cobra.Command {
	var flags catalogFlags
	cmd := &cobra.Command{
		Use:   "catalog",
		Short: "List, check or export the records of known errors",
		Long: `The catalog has a record for each known error, with a pattern and advice.
--catalog adds your own records to the built-in records.` + catalogStatuses,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("catalog needs a command: list, check or export") },
	}
	flags.register(cmd.PersistentFlags())
	cmd.AddCommand(newCatalogList(&flags), &cobra.Command{
		Use:   "check [PATH]...",
		Short: "Find the mistakes in your records",
		Long: `Check loads the records at each PATH beside the built-in records. It finds bad,
weak, duplicate and shadowed patterns, and tries each record's examples.` + catalogStatuses,
		RunE: func(_ *cobra.Command, args []string) error {
			flags.paths = append(flags.paths, args...)
			return checkCatalog(&flags)
		},
	}, &cobra.Command{
		Use:   "export",
		Short: "Print the records as JSON lines, in errlookup's format",
		Long:  "Export prints each record as a line of JSON, in errlookup's format." + catalogStatuses,
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return listCatalog(&flags, records.Filter{}, formatJSON) },
	})
	return cmd
}

func checkCatalog(flags *catalogFlags) error {
	catalog, problems, err := flags.read()
	if err != nil {
		return err
	}
	more, err := catalog.Check(cmp.Or(flags.engine, patterns.DefaultEngine()))
	if err != nil {
		return err
	}
	var out strings.Builder
	failures := 0
	for _, problem := range append(problems, more...) {
		label := "warning"
		if !problem.Warning {
			label, failures = "error", failures+1
		}
		fmt.Fprintf(&out, "%s: %s\n", label, problem)
	}
	fmt.Fprintf(&out, "%s: %s, %s\n", text.Count(len(catalog.Records()), "record"),
		text.Count(failures, "error"), text.Count(len(problems)+len(more)-failures, "warning"))
	_, err = os.Stdout.WriteString(text.Printable(out.String()))
	return exitFailed.when(failures > 0, err)
}

func newCatalogList(flags *catalogFlags) *cobra.Command {
	var filter records.Filter
	var format formatName
	cmd := &cobra.Command{
		Use:     "list [WORD]...",
		Short:   "List the records that hold all of the words",
		Long:    "List looks for each WORD in a record's title, slug, fault, message and advice." + catalogStatuses,
		Example: "  sidenote catalog list checksum\n  sidenote catalog list --subsystem commitlog --severity critical",
		RunE: func(_ *cobra.Command, words []string) error {
			filter.Words = words
			return listCatalog(flags, filter, format)
		},
	}
	cmd.Flags().StringVar(&filter.Subsystem, "subsystem", "",
		"List only the records of the subsystem with this `name`.")
	cmd.Flags().Var(oneOf(&filter.Advice, "specific", "family"), "advice",
		"List only the records whose advice is their own (specific), or is shared by similar errors (family).")
	cmd.Flags().Var(severityValue{&filter.Severity}, "severity",
		"List only the records of this severity: info, warning, error or critical.")
	cmd.Flags().Var(oneOf(&format, formatJSON, formatPretty), "format", "Write in this format. The default is pretty.")
	return cmd
}

func listCatalog(flags *catalogFlags, filter records.Filter, format formatName) error {
	catalog, err := flags.load()
	if err != nil {
		return err
	}
	found, err := filter.Apply(catalog.Records())
	if err != nil {
		return usageError{err}
	}
	if format == formatJSON {
		answers := make([]ask.Answer, len(found))
		for i, record := range found {
			answers[i].Record = record
		}
		return printJSON(records.Export(catalog, answers)...)
	}
	if len(found) == 0 {
		warnf("no record fits")
	}
	return records.List(os.Stdout, found, isTerminal(os.Stdout))
}
