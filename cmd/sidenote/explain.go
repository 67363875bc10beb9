package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/cmd/sidenote/internal/records"
	"sidenote/internal/node"
	"sidenote/internal/statefile/bounded"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sources"
)

const maxQuestion bounded.Limit = 16 << 20

type explain struct {
	askFlags
	format formatName
	logs   []string
}

func newExplain() *cobra.Command {
	var e explain
	cmd := &cobra.Command{
		Use:   "explain TEXT|SLUG|FAULT|ID|GROUP|FINGERPRINT|-",
		Short: "Show the cause of an error, and what to do",
		Long: `Explain shows all that is known about an error. Give the error's text, or "-" to
read the text from stdin. The text need not come from a log: the reply to a failed
publish works too. Retyped or shortened text, and a question in your own words,
get an approximate answer.

Explain also takes a slug, a fault or a record's id. Given an event's group or
fingerprint, explain searches the logs of this machine's node, or --logs.

Exit status:
  0  A record matches exactly.
  1  The answer is approximate, no record matches, or explain failed.
  2  The command line or the config has a mistake.`,
		Example: `  sidenote explain 'Error: Address already in use (os error 98)'
  sidenote explain port-in-use
  sidenote explain my database is empty after a restart
  sidenote explain --logs saved.log 77cda782f1b2c3d4`,
		RunE: e.run,
	}
	e.register(cmd.Flags())
	cmd.Flags().Var(oneOf(&e.format, formatJSON, formatPretty), "format",
		"Write in this format. The default is pretty.")
	cmd.Flags().StringArrayVar(&e.logs, "logs", nil,
		"Look for a group or a fingerprint in the logs, saved events or data directory at this `path` (repeatable).")
	return cmd
}

func (e *explain) run(cmd *cobra.Command, args []string) error {
	query := strings.TrimSpace(strings.Join(args, " "))
	if query == "-" || len(args) == 0 && !isTerminal(os.Stdin) {
		text, err := bounded.ReadAll(os.Stdin, maxQuestion)
		if err != nil {
			return fmt.Errorf("stdin: %w; `sidenote report -` reads a whole log", err)
		}
		query = string(text)
	}
	ctx, name := cmd.Context(), strings.TrimSpace(query)
	if name == "" {
		return usagef("explain needs the text of an error, or a slug, a fault, an id, a group or a fingerprint")
	}
	service := takeSystemConfig(cmd, ask.IsHash(name) && len(e.logs) == 0)
	e.logs = slices.Concat(e.logs, service["data-dir"], service["stderr"], filesMatching(service["file"]...))
	asker, err := e.asker()
	if err != nil {
		return err
	}
	answers := asker.Name(name)
	switch {
	case len(answers) > 0:
	case ask.IsHash(name):
		answers, err = e.searchLogs(ctx, asker, name)
	case !strings.ContainsAny(name, " \n") && strings.Count(name, "-") > 1: // a mistyped slug, and so no message
	default:
		answers, err = asker.Text(ctx, query)
	}
	switch {
	case err != nil:
		return err
	case len(answers) == 0:
		return suggest(asker.Catalog, query)
	case e.format == formatJSON:
		err = printJSON(records.Export(asker.Catalog, answers)...)
	default:
		_, err = os.Stdout.WriteString(records.Present(answers, terminalOf(os.Stdout)))
	}
	return exitFailed.when(answers[0].Approximate || answers[0].Record == nil, err)
}

func (e *explain) searchLogs(ctx context.Context, asker ask.Asker, hash string) ([]ask.Answer, error) {
	const hint = "Name the logs or saved events with --logs, and give the --catalog that the event was made with"
	if len(e.logs) == 0 {
		dir, err := node.Find()
		if err != nil {
			return nil, fmt.Errorf("%s is no record's id. A group or a fingerprint needs logs, but %w\n%s",
				hash, err, hint)
		}
		e.logs = []string{string(dir)}
	}
	answer, err := asker.Hash(ctx, hash, sources.NewSaved(e.logs, os.Stdin, nil, warn))
	if err == nil && answer.Seen == 0 {
		err = fmt.Errorf("%s is no record's id, and no group or fingerprint in %s\n%s",
			hash, strings.Join(e.logs, ", "), hint)
	}
	return []ask.Answer{answer}, err
}

func suggest(catalog *patterns.Catalog, query string) error {
	if strings.HasPrefix(query, "sidenote-") {
		return fmt.Errorf("%s is about sidenote itself: the event's message and fix say all that is known", query)
	}
	var names []string
	for _, r := range catalog.Records() {
		names = append(names, r.Slug, cmp.Or(r.Fault, r.Slug))
	}
	return fmt.Errorf("no record matches%s\n`sidenote catalog list WORD` searches all %d records",
		didYouMean(strings.ToLower(text.Clip(query, 100)), names), len(catalog.Records()))
}
