package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/records"
	"sidenote/patterns"
	"sidenote/sources"
)

type explain struct {
	catalog catalogFlags
	format  formatName
}

func newExplain() *cobra.Command {
	var e explain
	cmd := &cobra.Command{
		Use:   "explain SLUG|ID|TEXT|-",
		Short: "Show everything known about one error",
		Long: `Explain takes a slug, a record's id, or the text of an error, also one that no
log holds, such as the reply to a failed publish. "-" reads the text from stdin.`,
		Example: `  sidenote explain tableid-table-id-does-not-exist
  sidenote explain 'Error: Address already in use (os error 98)'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			query := strings.TrimSpace(strings.Join(args, " "))
			if query == "-" || len(args) == 0 && !isTerminal(os.Stdin) {
				text, err := io.ReadAll(os.Stdin)
				if err != nil {
					return err
				}
				query = string(text)
			}
			if strings.TrimSpace(query) == "" {
				return usagef("explain needs a slug, an id or the text of an error")
			}
			return e.run(cmd.Context(), query)
		},
	}
	e.catalog.register(cmd.Flags())
	cmd.Flags().Var(oneOf(&e.format, formatJSON, formatPretty), "format", "the output's format (default: pretty)")
	return cmd
}

func (e *explain) run(ctx context.Context, query string) error {
	catalog, err := e.catalog.load()
	if err != nil {
		return err
	}
	named := func(name string) []*patterns.Record {
		return slices.DeleteFunc(catalog.Records(), func(r *patterns.Record) bool {
			return !strings.EqualFold(r.Slug, name) && !strings.EqualFold(r.ID, name)
		})
	}
	var event annotator.Event
	found := named(strings.TrimSpace(query))
	if len(found) == 0 {
		event, err = e.annotate(ctx, catalog, query)
		if err != nil {
			return err
		}
		if event.Record == nil {
			return suggest(catalog, query)
		}
		found = slices.DeleteFunc(named(event.Slug), func(r *patterns.Record) bool {
			return r.Repo != event.Record.Repo
		})
	}
	if e.format == formatJSON {
		return records.Export(os.Stdout, found)
	}
	pages := make([]string, len(found))
	for i, record := range found {
		pages[i] = records.Describe(record, &event, terminalOf(os.Stdout))
	}
	_, err = os.Stdout.WriteString(strings.Join(pages, "\n"))
	return err
}

// annotate reads pasted text as replay would, and gives the event that matches best.
func (e *explain) annotate(ctx context.Context, catalog *patterns.Catalog, text string) (annotator.Event, error) {
	pipeline, err := annotator.New(catalog, annotator.Options{Engine: e.catalog.engine, Emit: annotator.Matched})
	if err != nil {
		return annotator.Event{}, err
	}
	var best bestMatch
	source := sources.NewSaved([]string{"-"}, strings.NewReader(text), nil, func(err error) { warnf("%v", err) })
	err = pipeline.Run(ctx, &best, source)
	return best.Event, err
}

// bestMatch is a sink that keeps the first of the surest and most severe events.
type bestMatch struct{ annotator.Event }

func (b *bestMatch) Write(_ context.Context, events []annotator.Event) error {
	weight := func(e *annotator.Event) int {
		if e.Confidence == annotator.High && e.Severity > patterns.Info {
			return int(patterns.Critical + e.Severity)
		}
		return int(e.Severity)
	}
	for i := range events {
		if weight(&events[i]) > weight(&b.Event) {
			b.Event = events[i]
		}
	}
	return nil
}

func (*bestMatch) Flush(context.Context) error { return nil }

func suggest(catalog *patterns.Catalog, query string) error {
	if strings.HasPrefix(query, "sidenote-") {
		return fmt.Errorf("%s is about sidenote itself: the event's message and fix say all that is known", query)
	}
	near := records.Near(catalog.Records(), query)
	if len(near) == 0 {
		return fmt.Errorf("no record matches; `sidenote catalog list WORD` searches all %d", len(catalog.Records()))
	}
	warnf("no record matches; these are near:")
	if err := records.List(os.Stderr, near); err != nil {
		return err
	}
	return exitFailed
}
