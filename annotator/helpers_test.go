package annotator

import (
	"context"
	"slices"

	"sidenote/patterns"
	_ "sidenote/test/seeded"
)

type fataler interface{ Fatal(...any) }

type sourceFunc func(*Intake) error

func (s sourceFunc) Read(_ context.Context, in *Intake) error { return s(in) }

type collector []Event

func (c *collector) Write(_ context.Context, events []Event) error {
	for i := range events {
		*c = append(*c, events[i].Clone())
	}
	return nil
}

func (*collector) Flush(context.Context) error { return nil }

var samples = []patterns.Record{
	{Slug: "table", ErrorMessage: "TableId `{table_id}` does not exist", MessagePattern: "TableId `(.+?)` does not exist", Solutions: []string{"Reconnect."}, Severity: patterns.Error},
	{Slug: "view", ErrorMessage: "view {} not found in module_def", MessagePattern: "view (.+?) not found in module_def", Solutions: []string{"Report it."}},
	{Slug: "twice", MessagePattern: `Schedule target table is registered more than once in this schema\.`, Solutions: []string{"Drop a name."}, Severity: patterns.Warning},
}

func pipelineOf(t fataler, records []patterns.Record, options Options) *Pipeline {
	catalog, problems := patterns.NewCatalog(slices.Clone(records))
	pipeline, err := New(catalog, options)
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	return pipeline
}

func run(t fataler, pipeline *Pipeline, read func(*Intake)) []Event {
	var events collector
	err := pipeline.Run(context.Background(), &events, sourceFunc(func(in *Intake) error {
		read(in)
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	return events
}

// feed writes text in pieces of this size.
func feed(stream *Stream, text string, size int) {
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = stream.Write(piece)
	}
}

func replayIn(t fataler, pipeline *Pipeline, text string, size int) []Event {
	return run(t, pipeline, func(in *Intake) {
		stream := in.Open(StreamInfo{Kind: FromFile})
		feed(stream, text, size)
		stream.Close()
	})
}

func replay(t fataler, options Options, text string) []Event {
	return replayIn(t, pipelineOf(t, samples, options), text, 64<<10)
}

func messagesOf(events []Event) []string {
	messages := make([]string, len(events))
	for i, e := range events {
		messages[i] = e.Message
	}
	return messages
}

const (
	stamp     = "2026-03-01T10:00:00.123456Z"
	infoLine  = stamp + "  INFO crates/core/src/lib.rs:1: "
	warnLine  = stamp + "  WARN crates/core/src/lib.rs:2: "
	errorLine = stamp + " ERROR crates/core/src/lib.rs:3: "
)
