package main

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/observe"
	"sidenote/internal/paths"
	"sidenote/patterns"
)

// findMonitors takes the node's data directory, and those among the folders that were given as arguments.
// The latter may be copies, so they are not probed.
func (r *reportCommand) findMonitors(args []string) error {
	monitor, err := r.nodeMonitor()
	if err != nil {
		return err
	} else if monitor != nil {
		r.monitors = append(r.monitors, monitor)
	}
	r.reading.DataDir, r.reading.IsCopy = r.dataDir, monitor == nil
	folders := slices.DeleteFunc(slices.Clone(args), func(path string) bool { return !paths.IsFolder(path) })
	for _, dir := range dataDirsOf(folders) {
		if !paths.Same(string(dir), r.dataDir) {
			r.monitors = append(r.monitors, &node.Monitor{Dir: dir, NoProbe: true})
		}
	}
	return nil
}

// observe checks the node, and lets the tracker check it again to verify a log entry. Call finish after the logs.
func (r *reportCommand) observe(
	ctx context.Context, tracker *incident.Tracker, catalog *patterns.Catalog,
) (finish func() error) {
	if r.monitors == nil {
		return func() error { return nil }
	}
	options := check.Options{Catalog: catalog, Names: r.options.DatabaseNames, Databases: r.options.Select.Databases}
	observer := observe.New(r.monitors[0], options, false)
	tracker.Consult(observer)

	observing, stop := context.WithCancel(ctx)
	ready, isReady := context.WithCancel(ctx)
	var latest *check.Observation
	var running errgroup.Group
	running.Go(func() error {
		defer isReady()
		return observer.Run(observing, false, func(o *check.Observation) {
			latest = o
			isReady()
		})
	})
	<-ready.Done()
	return func() error {
		stop()
		if err := running.Wait(); err != nil || latest == nil {
			return err
		}
		o := *latest
		o.Findings, o.Skipped = slices.Clone(o.Findings), slices.Clone(o.Skipped)
		for _, monitor := range r.monitors[1:] {
			other, err := check.Run(ctx, monitor, options)
			if err != nil {
				return err
			}
			o.Findings, o.Skipped = append(o.Findings, other.Findings...), append(o.Skipped, other.Skipped...)
			o.Incomplete = o.Incomplete || other.Incomplete
		}
		r.reading.Unlogged = !r.monitors[0].Dir.LoggedSince(o.Node.PIDFileWritten) && !r.reading.IsCopy
		tracker.Observe(&o)
		return nil
	}
}
