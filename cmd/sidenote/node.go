package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources"
)

// nodeFlags say which node to look at.
type nodeFlags struct{ dataDir, nodeURL, backupDir string }

// dataDirDefault ends the help of --data-dir.
const dataDirDefault = " The default is data-dir in /etc/sidenote/config.yaml, or else this machine's node."

func (n *nodeFlags) registerNode(flags *pflag.FlagSet, dataDirUsage string) {
	flags.StringVar(&n.dataDir, "data-dir", "", dataDirUsage)
	flags.StringVar(&n.nodeURL, "node-url", "",
		"Reach the node at this `URL`. The default is the address on which the node's process listens.")
}

func (n *nodeFlags) registerBackupDir(flags *pflag.FlagSet) {
	flags.StringVar(&n.backupDir, "backup-dir", "", "Report the age of the newest sound backup in this `folder`.")
}

// chooseNode lets a directory among the arguments replace the config's node, whose address is not this one's.
// If no node is named at all, it takes the service's.
func (n *nodeFlags) chooseNode(cmd *cobra.Command, args []string) error {
	switch given := cmd.Flags().Changed; {
	case len(args) == 0:
		if n.dataDir == "" {
			takeSystemConfig(cmd, true)
		}
		return nil
	case args[0] == "":
		return usagef("the data directory's path is empty")
	case given("data-dir"):
		return usagef("give the data directory once: as an argument, or with --data-dir")
	case !given("node-url") && !paths.Same(args[0], n.dataDir):
		n.nodeURL = ""
	}
	n.dataDir = args[0]
	return nil
}

// requireNode looks for the data directory, unless one was named. usage shows how to name it.
func (n *nodeFlags) requireNode(usage string) (*node.Monitor, error) {
	if n.dataDir != "" {
		_, err := os.Stat(n.dataDir)
		if err := cmp.Or(err, node.Dir(n.dataDir).Require("")); err != nil {
			return nil, err
		}
	} else if err := n.findDataDir(); err != nil {
		return nil, fmt.Errorf("%w\nName the data directory: %s", err, usage)
	}
	return n.nodeMonitor()
}

// findDataDir takes the data directory of this machine's node.
func (n *nodeFlags) findDataDir() error {
	dir, err := node.Find()
	n.dataDir = string(dir)
	return err
}

// nodeMonitor gives nil if there is no data directory.
func (n *nodeFlags) nodeMonitor() (*node.Monitor, error) {
	if n.dataDir == "" && n.nodeURL != "" {
		return nil, usagef("--node-url needs --data-dir: the node's files say which databases it has")
	} else if n.dataDir == "" {
		return nil, nil
	}
	probe, err := n.probe()
	return &node.Monitor{Dir: node.Dir(paths.Absolute(n.dataDir)), Probe: probe}, err // as the sources name their node
}

// probe gives nil if no address was given.
func (n *nodeFlags) probe() (*node.Probe, error) {
	if n.nodeURL == "" {
		return nil, nil
	}
	probe, err := node.NewProbe(n.nodeURL)
	if err != nil {
		return nil, usagef("--node-url: %w", err)
	}
	return probe, nil
}

// A nodeCommand is what check and top share. They match no log, and need records only for their findings.
type nodeCommand struct {
	nodeFlags
	catalog  catalogFlags
	output   outputFlags
	database string
	options  check.Options
}

func (n *nodeCommand) register(flags *pflag.FlagSet) {
	n.registerNode(flags, "Take this `folder` as DATA_DIR."+dataDirDefault)
	n.output.registerFormat(flags)
	flags.StringVar(&n.database, "database", "",
		"Look only at the database with this `name`, identity or start of an identity.")
	flags.StringArrayVar(&n.catalog.paths, "catalog", nil,
		"Let the records at this `path` change a finding's severity, cause or steps (repeatable).")
}

// loadOverrides saves the time to build a catalog if the built-in advice is all there is.
func (n *nodeCommand) loadOverrides() (err error) {
	if len(n.catalog.paths) > 0 {
		n.options.Catalog, err = n.catalog.load()
	}
	return err
}

// dataDirsOf gives the data directories that hold these logs, or lie in these folders.
func dataDirsOf(logs []string) (dirs []node.Dir) {
	for _, path := range logs {
		dir := node.Dir(paths.Absolute(path))
		dirs = append(dirs, dir, dir.Below())
	}
	for _, stream := range sources.NewSaved(logs, nil, nil, func(error) {}).Streams() { // reading reports errors
		dirs = append(dirs, node.Dir(stream.Node))
	}
	slices.Sort(dirs)
	lacksData := func(dir node.Dir) bool { return dir.Used() != nil || !dir.HoldsData() }
	return slices.DeleteFunc(slices.Compact(dirs), lacksData)
}

// skipWarnings warns once of each check that follow has to skip. A skip must last, so that a node's start is quiet.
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
