package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/sources"
)

// nodeURLFlag is where the node is asked whether it is well.
type nodeURLFlag string

func (u *nodeURLFlag) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(u), "node-url", "",
		"ask the node at this `URL` whether it is well (default: where its process listens)")
}

// monitor gives nil if there is no data directory.
func (u nodeURLFlag) monitor(dataDir string) (*node.Monitor, error) {
	if dataDir == "" && u != "" {
		return nil, usagef("--node-url needs --data-dir: the node's files say which databases it has")
	} else if dataDir == "" {
		return nil, nil
	}
	absolute, err := filepath.Abs(dataDir) // as the sources name their node
	monitor := &node.Monitor{Dir: node.Dir(absolute)}
	if u != "" && err == nil {
		if monitor.Probe, err = node.NewProbe(string(u)); err != nil {
			return nil, usagef("--node-url: %w", err)
		}
	}
	return monitor, err
}

// dataDirsOf gives the data directories that hold these logs, or lie in these folders.
func dataDirsOf(logs []string) (dirs []node.Dir) {
	for _, path := range logs {
		absolute, _ := filepath.Abs(path) // it fails only without a working directory
		dirs = append(dirs, node.Dir(absolute), node.Dir(absolute).Below())
	}
	for _, stream := range sources.NewSaved(logs, nil, nil, func(error) {}).Streams() { // reading them tells of errors
		dirs = append(dirs, node.Dir(stream.Node))
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir node.Dir) bool { return dir.Used() != nil || !dir.HoldsData() })
}

// skipWarnings name, once each, what follow cannot look at. What it misses only while the node starts is left out.
type skipWarnings struct {
	since  map[string]time.Time
	warned []string
}

func (w *skipWarnings) note(o *check.Observation) {
	const maxWarnings, lasting = 20, 10 * time.Second
	since := map[string]time.Time{}
	for _, skip := range o.Skipped {
		since[skip.Text] = cmp.Or(w.since[skip.Text], o.At)
		if skip.Reason >= check.Unseen && o.At.Sub(since[skip.Text]) >= lasting && len(w.warned) < maxWarnings &&
			!slices.Contains(w.warned, skip.Text) {
			w.warned = append(w.warned, skip.Text)
			go warnf("warning: not checked: %s", skip.Text) // stderr may be blocked
		}
	}
	w.since = since
}
