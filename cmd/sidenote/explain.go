package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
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
	records := named(strings.TrimSpace(query))
	if len(records) == 0 {
		if event, err = e.annotate(ctx, catalog, query); err != nil {
			return err
		}
		if event.Record == nil {
			return suggest(catalog, query)
		}
		records = slices.DeleteFunc(named(event.Slug), func(r *patterns.Record) bool { return r.Repo != event.Record.Repo })
	}
	if e.format == formatJSON {
		return exportRecords(os.Stdout, records)
	}
	pages := make([]string, len(records))
	for i, record := range records {
		pages[i] = describeRecord(record, &event, terminalOf(os.Stdout))
	}
	_, err = os.Stdout.WriteString(strings.Join(pages, "\n"))
	return err
}

// annotate reads pasted text as replay would, and gives its most telling event.
func (e *explain) annotate(ctx context.Context, catalog *patterns.Catalog, text string) (annotator.Event, error) {
	pipeline, err := annotator.New(catalog, annotator.Options{Engine: e.catalog.engine, Emit: annotator.Matched})
	if err != nil {
		return annotator.Event{}, err
	}
	var best mostTelling
	err = pipeline.Run(ctx, &best, sources.NewSaved([]string{"-"}, strings.NewReader(text), nil, func(err error) { warnf("%v", err) }))
	return best.Event, err
}

// mostTelling is a sink that keeps the first of the surest and most severe events.
type mostTelling struct{ annotator.Event }

func (m *mostTelling) Write(_ context.Context, events []annotator.Event) error {
	weight := func(e *annotator.Event) int {
		if e.Confidence == annotator.High && e.Severity > patterns.Info {
			return int(patterns.Critical + e.Severity)
		}
		return int(e.Severity)
	}
	for i := range events {
		if weight(&events[i]) > weight(&m.Event) {
			m.Event = events[i]
		}
	}
	return nil
}

func (*mostTelling) Flush(context.Context) error { return nil }

func suggest(catalog *patterns.Catalog, query string) error {
	if strings.HasPrefix(query, "sidenote-") {
		return fmt.Errorf("%s would be about sidenote itself: such an event's message and fix say all that is known", query)
	}
	near := nearMatches(catalog.Records(), query)
	if len(near) == 0 {
		return fmt.Errorf("no record matches; `sidenote catalog list WORD` searches all %d", len(catalog.Records()))
	}
	warnf("no record matches; these are near:")
	if err := listRecords(os.Stderr, near); err != nil {
		return err
	}
	return exitFailed
}

// describeRecord lays a record out, with the values of the event that led to it, if one did.
func describeRecord(r *patterns.Record, event *annotator.Event, terminal sinks.Terminal) string {
	var page strings.Builder
	section := func(title, body string) {
		if strings.TrimSpace(body) != "" {
			page.WriteString("\n" + title + "\n  " + body + "\n")
		}
	}
	prose := func(text string, indent int) string {
		return terminal.Wrap(patterns.Quote(text, event.Captures.Get), indent)
	}
	code := func(lines string) string { return strings.ReplaceAll(text.Printable(lines), "\n", "\n  ") }
	list := func(items []string) string {
		numbered := make([]string, len(items))
		for i, item := range items {
			numbered[i] = fmt.Sprintf("%d. %s", i+1, prose(item, len("  1. ")))
		}
		return strings.Join(numbered, "\n  ")
	}
	page.WriteString(code(fmt.Sprintf("%s[%s]\n%s", cmp.Or(event.Severity, r.Severity, patterns.Error), r.Slug, cmp.Or(r.ErrorMessage, r.MessagePattern))) + "\n")
	if event.Confidence == annotator.Low {
		section("Low confidence", "These words alone do not prove the cause.")
	}
	section("Cause", prose(r.Documentation, 2))
	section("What to do", list(r.Solutions))
	section("Triggered by", prose(r.TriggerScenarios, 2))
	section("Common situations", prose(r.CommonSituations, 2))
	section("Example fix", code(r.ExampleFix))
	section("Validation", code(r.ValidationCode))
	section("Type guard", code(r.TypeGuard))
	section("Handling", code(r.TryCatchPattern))
	section("Prevention", list(r.PreventionTips))
	section("Examples", code(strings.Join(r.Examples, "\n")))
	var others []string
	for _, other := range event.Also {
		others = append(others, other.Slug+": "+other.Fix)
	}
	section("Also in this text", list(others))
	section("Record", code(factsOf(r)))
	return page.String()
}

func factsOf(r *patterns.Record) string {
	advice, source, status := r.Advice, r.FilePath, ""
	if r.Builtin && r.Location == "" {
		advice += ", model-written"
	}
	if r.LineNumber > 0 {
		source += fmt.Sprintf(":%d", r.LineNumber)
	}
	if r.HTTPStatus > 0 {
		status = fmt.Sprint(r.HTTPStatus)
	}
	var lines []string
	for _, fact := range [][2]string{
		{"advice", advice}, {"releases", strings.ReplaceAll(strings.Join(r.Releases, ", "), "..", " to ")}, {"fixed in", r.FixedIn},
		{"subsystem", r.Subsystem}, {"type", r.ErrorType}, {"class", r.ErrorClass}, {"code", r.ErrorCode}, {"HTTP status", status},
		{"handling", r.HandlingStrategy}, {"role", string(r.Role)}, {"only", string(r.Only)}, {"tags", strings.Join(r.Tags, ", ")},
		{"pattern", r.MessagePattern}, {"repo", r.Repo}, {"source", source}, {"link", r.GithubURL}, {"id", r.ID}, {"loaded from", r.Location},
	} {
		if fact[1] != "" {
			lines = append(lines, fmt.Sprintf("%-12s %s", fact[0], fact[1]))
		}
	}
	return strings.Join(lines, "\n")
}
