package main

import (
	"context"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/patterns"
	"sidenote/sinks/report"
	"sidenote/sources"
)

// journalMargin is how far from a problem's entry the journal is read again.
const journalMargin = 10 * time.Minute

// writeMarkdown reads the logs of the worst problems again, for the healthy entries around them.
// They go through a pipeline too, which decodes, frames and redacts them.
func (r *reportCommand) writeMarkdown(ctx context.Context, found *report.Report, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	worst := found.Problems[:min(r.top, len(found.Problems))]
	h := report.Handover{Version: version, System: systemName(), Problems: worst}
	h.Surroundings = report.NewSurroundings(h.Problems, stop)
	noRecords, _ := patterns.NewCatalog(nil)
	pipeline, err := annotator.New(noRecords, annotator.Options{
		Select: annotator.Selector{Emit: annotator.All}, Redact: r.options.Redact,
	})
	if err != nil {
		return err
	}
	h.Redact = pipeline.Redact
	for _, source := range r.logsOf(h.Problems) {
		if err := pipeline.Run(ctx, h.Surroundings, source); err != nil && ctx.Err() == nil {
			warn(err)
		}
	}
	return found.WriteMarkdown(out, h)
}

// logsOf gives those sources of the problems' examples that can be read twice.
func (r *reportCommand) logsOf(problems []*incident.Problem) []annotator.Source {
	var files, stderr []string
	// A saved event names a path too, but only a log that was asked for is opened.
	streams := r.input.Streams()
	for i, stream := range streams {
		holds := func(p *incident.Problem) bool { // an example may go on after a rotation
			path := p.Example.Source.Path
			return path == stream.Path || i > 0 && path == streams[i-1].Path && streams[i-1].Node == stream.Node
		}
		switch info, err := os.Stat(stream.Path); {
		case err != nil, !info.Mode().IsRegular(), !slices.ContainsFunc(problems, holds):
		case stream.Channel == annotator.Stderr:
			stderr = append(stderr, stream.Path)
		default:
			files = append(files, stream.Path)
		}
	}
	saved := sources.NewSaved(files, nil, nil, warn)
	saved.AddStderr(stderr...)
	var times []time.Time
	for _, p := range problems {
		if p.Example.Source.Kind == annotator.FromJournal {
			times = append(times, p.Example.At())
		}
	}
	if !r.journal.given() || times == nil {
		return []annotator.Source{saved}
	}
	slices.SortFunc(times, time.Time.Compare)
	since, until := times[0].Add(-journalMargin), times[len(times)-1].Add(journalMargin)
	journal := sources.NewSaved(nil, nil, nil, warn)
	if err := r.journal.addTo(journal, since, until, warn); err != nil {
		warn(err)
	}
	return []annotator.Source{saved, journal}
}

var prettyName = regexp.MustCompile(`(?m)^PRETTY_NAME=["']?([^"'\r\n]*)`)

// systemName has no host name in it. It names a distribution and a kernel only on Linux.
func systemName() string {
	parts := []string{runtime.GOOS + "/" + runtime.GOARCH}
	release, _ := os.ReadFile("/etc/os-release")
	if name := prettyName.FindSubmatch(release); name != nil {
		parts = append(parts, string(name[1]))
	}
	if kernel, err := os.ReadFile("/proc/sys/kernel/osrelease"); err == nil {
		parts = append(parts, "kernel "+strings.TrimSpace(string(kernel)))
	}
	return strings.Join(parts, ", ")
}
