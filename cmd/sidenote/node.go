package main

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/check/watch"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/sinks/metrics"
	"sidenote/sinks/report"
	"sidenote/sources"
)

// nodeURLFlag is where the node is asked whether it is well.
type nodeURLFlag string

func (u *nodeURLFlag) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(u), "node-url", "",
		"ask the node at this `URL` whether it is well (default: where its process listens)")
}

// probe gives nil if there is no URL.
func (u nodeURLFlag) probe() (*node.Probe, error) {
	if u == "" {
		return nil, nil
	}
	probe, err := node.NewProbe(string(u))
	if err != nil {
		return nil, usagef("--node-url: %w", err)
	}
	return probe, nil
}

// A localNode is the node whose logs are held against its process and its files.
type localNode struct {
	dir     node.Dir // absolute, as the sources name their node
	options check.Options
}

// newLocalNode gives nil if there is no data directory.
func newLocalNode(dataDir string, url nodeURLFlag) (*localNode, error) {
	if dataDir == "" && url != "" {
		return nil, usagef("--node-url needs --data-dir: the node's files say which databases it has")
	} else if dataDir == "" {
		return nil, nil
	}
	probe, err := url.probe()
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(dataDir)
	return &localNode{node.Dir(absolute), check.Options{Probe: probe}}, err
}

// metricsOf gives the node as the metrics show it.
func metricsOf(status watch.Status) (n metrics.Node) {
	n.Known, n.Up = status.State != "" && status.State != node.Unknown, status.State == node.Running
	for _, d := range status.Databases {
		n.Databases = append(n.Databases, metrics.Database{Name: d.Name, Identity: d.Identity, State: string(d.State)})
	}
	return n
}

// describe adds to a report what the node's process and files show now, as far as the flags select it.
func (l *localNode) describe(ctx context.Context, selection *annotator.Options, reading *report.Reading) error {
	dir, options := l.dir, l.options
	options.Database = selection.Database
	presence, started := dir.Presence(), watch.StartOf(dir)
	n := reading.Node
	n.State, n.Evidence, n.Version = string(presence.State), presence.Evidence, dir.Version()
	n.Unlogged = !dir.LoggedSince(started)
	if !dir.HoldsData() && options.Probe == nil {
		return nil
	}
	checked, err := check.Run(ctx, dir, options)
	if errors.As(err, new(check.NoSuchDatabase)) { // the logs may know one that has been deleted
		checked, err = check.Host(ctx, dir, options)
	}
	if err != nil {
		return err
	}
	n.State, n.Evidence, n.Version = string(checked.Node.State), checked.Node.StateEvidence, checked.Node.Version
	n.Incomplete = checked.Incomplete
	reading.Findings = slices.DeleteFunc(slices.Clone(checked.Findings), func(f incident.Finding) bool {
		isMuted := func(name string) bool { return slices.Contains(selection.Mute, name) }
		return f.Severity < selection.MinSeverity || isMuted(f.Slug) || isMuted(f.Fault) || isMuted(f.Group())
	})
	if checked.Node.State != node.Stopped {
		n.Started = started
	}
	for _, database := range checked.Databases {
		open, _ := presence.HasOpen(dir.Replica(database.Replica))
		state := check.StateOf(database, open, checked.FailsToOpen(database.Identity))
		reading.Databases = append(reading.Databases,
			report.Database{Name: database.Name, Identity: database.Identity, State: string(state)})
	}
	gaps := slices.DeleteFunc(checked.NotChecked, func(gap string) bool { return gap == check.NotDeep })
	reading.BlindSpots = append(reading.BlindSpots, gaps...)
	return nil
}

// checkDatabase fails if --database is a name that neither the flags nor a data
// directory among the inputs know, since a mistyped one would seem healthy.
func (p *pipelineFlags) checkDatabase(inputs *sources.Saved) error {
	wanted := p.options.Database
	if strings.Trim(bareIdentity(wanted), hexDigits) == "" {
		return nil
	}
	names := slices.Collect(maps.Values(p.options.DatabaseNames))
	dirs := map[node.Dir]bool{}
	if p.node != nil {
		dirs[p.node.dir] = true
	}
	for _, stream := range inputs.Streams() {
		dirs[node.Dir(stream.Node)] = true
	}
	for dir := range dirs {
		databases, _ := dir.Databases() // most inputs have none
		for _, database := range databases {
			names = append(names, database.Names...)
		}
	}
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }):
		return nil
	case len(names) > 0:
		slices.Sort(names)
		return usagef("--database %s: no database has this name; there are %s", wanted,
			text.Clip(strings.Join(names, ", "), 200))
	default:
		return usagef("--database %s: logs hold only identities; give that (`spacetime list` shows it), "+
			"add the data directory, or name it with --database-name IDENTITY=%[1]s", wanted)
	}
}
