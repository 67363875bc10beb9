package main

import (
	"context"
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

const formatMarkdown formatName = "markdown"

// journalMargin is how far from a problem's entry the journal is read again.
const journalMargin = 10 * time.Minute

// handover reads the logs of the worst problems again, for the healthy entries around them.
// They go through a pipeline too, which decodes, frames and redacts them.
func (r *reportCommand) handover(ctx context.Context, found *report.Report, in reportInput) (report.Handover, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	worst := found.Problems[:min(r.top, len(found.Problems))]
	h := report.Handover{Version: version, System: systemName(), Problems: worst}
	h.Surroundings = report.NewSurroundings(h.Problems, stop)
	noRecords, _ := patterns.NewCatalog(nil)
	pipeline, err := annotator.New(noRecords, annotator.Options{
		Select: annotator.Selector{Emit: annotator.All}, Redact: r.pipeline.options.Redact,
	})
	if err != nil {
		return h, err
	}
	h.Redact = pipeline.Redact
	for _, source := range r.logsOf(h.Problems, in) {
		if err := pipeline.Run(ctx, h.Surroundings, source); err != nil && ctx.Err() == nil {
			warn(err)
		}
	}
	return h, nil
}

// logsOf gives those sources of the problems' examples that can be read twice.
func (r *reportCommand) logsOf(problems []*incident.Problem, input reportInput) (logs []annotator.Source) {
	// A saved event names a path too, but only a log that was asked for is opened.
	for _, stream := range input.files.Streams() {
		holds := func(p *incident.Problem) bool { return p.Example.Source.Path == stream.Path }
		switch info, err := os.Stat(stream.Path); {
		case err != nil, !info.Mode().IsRegular(), !slices.ContainsFunc(problems, holds):
		case stream.Channel == annotator.Stderr:
			file := sources.NewSaved(nil, nil, nil, warn)
			file.AddStderr(stream.Path)
			logs = append(logs, file)
		default:
			logs = append(logs, sources.NewSaved([]string{stream.Path}, nil, nil, warn))
		}
	}
	var times []time.Time
	for _, p := range problems {
		if p.Example.Source.Kind == annotator.FromJournal {
			times = append(times, p.Example.At())
		}
	}
	if input.journal == nil || times == nil {
		return logs
	}
	slices.SortFunc(times, time.Time.Compare)
	window := annotator.Options{Since: times[0].Add(-journalMargin), Until: times[len(times)-1].Add(journalMargin)}
	journal, _, err := r.journal.before(sources.NewSaved(nil, nil, nil, warn), &window, warn)
	if err != nil {
		warn(err)
		return logs
	}
	return append(logs, journal)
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
