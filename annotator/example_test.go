package annotator_test

import (
	"context"
	"fmt"
	"log"

	"sidenote/annotator"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

type text string

func (t text) Read(_ context.Context, in *annotator.Intake) error {
	stream := in.Open(annotator.StreamInfo{Kind: annotator.FromStdin})
	defer stream.Close()
	_, err := stream.Write([]byte(t))
	return err
}

type printer struct{}

func (printer) Write(_ context.Context, events []annotator.Event) error {
	for _, e := range events {
		fmt.Println(e.Severity, e.Slug, e.Captures.Get("table_id"))
	}
	return nil
}

func (printer) Flush(context.Context) error { return nil }

func Example() {
	records := builtin.Records()
	catalog, _ := patterns.NewCatalog(records)
	pipeline, err := annotator.New(catalog, annotator.Options{})
	if err != nil {
		log.Fatal(err)
	}
	line := text("2026-03-01T10:00:00.000000Z ERROR crates/core/src/lib.rs:3: TableId `4097` does not exist")
	if err := pipeline.Run(context.Background(), printer{}, line); err != nil {
		log.Fatal(err)
	}
	// Output: error tableid-table-id-does-not-exist 4097
}
