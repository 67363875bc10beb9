package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"sidenote/internal/text"
	"sidenote/patterns"
)

func newCatalog() *cobra.Command {
	var flags catalogFlags
	cmd := &cobra.Command{
		Use:   "catalog",
		Short: "List, check or export the known errors",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("catalog needs one of list, check and export") },
	}
	flags.register(cmd.PersistentFlags())
	cmd.AddCommand(newCatalogList(&flags), &cobra.Command{
		Use:   "check [PATH]...",
		Short: "Find bad, weak, duplicate and shadowed patterns, and try each record's examples",
		RunE: func(_ *cobra.Command, args []string) error {
			flags.paths = append(flags.paths, args...)
			return checkCatalog(&flags)
		},
	}, &cobra.Command{
		Use:   "export",
		Short: "Print the records as JSON lines, in errlookup's format",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			catalog, err := flags.load()
			if err != nil {
				return err
			}
			return exportRecords(os.Stdout, catalog.Records())
		},
	})
	return cmd
}

func checkCatalog(flags *catalogFlags) error {
	catalog, problems, err := flags.read()
	if err != nil {
		return err
	}
	more, err := catalog.Check(flags.engine)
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
	fmt.Fprintf(&out, "%s: %s, %s\n", text.Count(len(catalog.Records()), "record"), text.Count(failures, "error"), text.Count(len(problems)+len(more)-failures, "warning"))
	if _, err := os.Stdout.WriteString(text.Printable(out.String())); err != nil || failures == 0 {
		return err
	}
	return exitFailed
}

func exportRecords(w io.Writer, records []*patterns.Record) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, record := range records {
		whole := *record
		whole.ID, whole.SchemaVersion = cmp.Or(whole.ID, whole.DeriveID()), patterns.SchemaVersion
		whole.Solutions = append([]string{}, whole.Solutions...) // empty, never null
		if err := encoder.Encode(&whole); err != nil {
			return err
		}
	}
	return out.Flush()
}

type listFilter struct {
	subsystem, advice string
	severity          patterns.Severity
}

func newCatalogList(flags *catalogFlags) *cobra.Command {
	var filter listFilter
	var format formatName
	cmd := &cobra.Command{
		Use:     "list [WORD]...",
		Short:   "List the records that hold all the words, in slug, message or advice",
		Example: "  sidenote catalog list checksum\n  sidenote catalog list --subsystem commitlog --severity critical",
		RunE: func(_ *cobra.Command, words []string) error {
			catalog, err := flags.load()
			if err != nil {
				return err
			}
			records, err := filter.apply(catalog.Records(), words)
			if err != nil {
				return err
			}
			if format == formatJSON {
				return exportRecords(os.Stdout, records)
			}
			if len(records) == 0 {
				warnf("no record fits")
			}
			return listRecords(os.Stdout, records)
		},
	}
	cmd.Flags().StringVar(&filter.subsystem, "subsystem", "", "only the records of the subsystem with this `name`")
	cmd.Flags().Var(oneOf(&filter.advice, "specific", "family"), "advice", "only the records with this kind of advice")
	cmd.Flags().Var(severityValue{&filter.severity}, "severity", "only the records of this severity")
	cmd.Flags().Var(oneOf(&format, formatJSON, formatPretty), "format", "the output's format (default: pretty)")
	return cmd
}

func (f *listFilter) apply(records []*patterns.Record, words []string) ([]*patterns.Record, error) {
	var subsystems []string
	for _, r := range records {
		if r.Subsystem != "" && !slices.Contains(subsystems, r.Subsystem) {
			subsystems = append(subsystems, r.Subsystem)
		}
	}
	subsystem := strings.ToLower(f.subsystem)
	if subsystem != "" && !slices.Contains(subsystems, subsystem) {
		return nil, usagef("no subsystem %q: there are %s", f.subsystem, strings.Join(subsystems, ", "))
	}
	return slices.DeleteFunc(records, func(r *patterns.Record) bool {
		text := strings.ToLower(strings.Join(append([]string{r.Slug, r.ErrorMessage, r.MessagePattern, r.Documentation}, r.Solutions...), "\n"))
		return cmp.Or(subsystem, r.Subsystem) != r.Subsystem || cmp.Or(f.advice, r.Advice) != r.Advice || cmp.Or(f.severity, r.Severity) != r.Severity ||
			slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
	}), nil
}

// listRecords prints a line for each record.
func listRecords(w io.Writer, records []*patterns.Record) error {
	var rows strings.Builder
	for _, r := range records {
		message := text.Clip(text.OneLine(cmp.Or(r.ErrorMessage, r.MessagePattern)), 100)
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", r.Slug, r.Severity, message)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.Printable(rows.String())); err != nil {
		return err
	}
	return table.Flush()
}
