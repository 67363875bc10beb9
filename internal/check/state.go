package check

import (
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// A Use says whether the node has a database open.
type Use uint8

// The uses. From another PID namespace the node's locks cannot be seen, and its metrics may not tell.
const (
	UseUnknown Use = iota
	Open
	Closed
)

// A DatabaseState says whether a database can be used now.
type DatabaseState string

// The states. A database at risk is open, or may be, but would not open with all its data again.
const (
	DatabaseOpens   DatabaseState = "opens"
	DatabaseFails   DatabaseState = "failing"
	DatabaseEmpty   DatabaseState = "empty"
	DatabaseFrozen  DatabaseState = "frozen"
	DatabaseAtRisk  DatabaseState = "at-risk"
	DatabaseUnknown DatabaseState = "unknown"
)

// Fails reports whether clients cannot get at the database's data.
func (s DatabaseState) Fails() bool { return s == DatabaseFails || s == DatabaseEmpty }

// compose puts the parts together. It alone decides a database's state, so all commands agree on it.
func (c *round) compose(databases []controldb.Database) (*Observation, error) {
	o := &Observation{
		FormatVersion: formatVersion, At: c.now, FilesAt: c.now, Node: c.host.Node, Unreferenced: c.host.Unreferenced,
		Databases: make([]Database, 0, len(databases)), Findings: []Finding{}, Skipped: []Skip{},
		LogsOnly: c.host.LogsOnly, listsDatabases: c.control.Used,
	}
	o.Node.DataDir, o.Node.Status, o.Node.Version = string(c.dir), c.status, c.live.Node.Version
	o.Node.Backups = c.live.Node.Backups
	o.add(c.live)
	o.add(c.host)
	for _, database := range databases {
		kept := c.results[database.Identity]
		d := kept.row
		d.Name, d.Usage = database.Name(), c.usage[d.Replica]
		if d.NextStart != Starts {
			d.PrunableBytes = 0
		}
		if len(database.Names) > 1 {
			d.Names = database.Names
		}
		if !c.usesDeletedFile(d.Identity) {
			o.add(&kept.found)
		}
		// This comes after the findings of its files, which say why.
		fails := c.failsToOpen(&d)
		if fails {
			o.find(database, DatabaseFailing, d.Path, "It has failed to open %s since the node started.",
				text.Times(int64(c.metricsOf(d.Identity).Total(node.OpenFailures))))
			d.Use = Closed
		} else if c.activities[d.Identity] != nil || d.NextStart != Starts || len(kept.found.Findings) > 0 {
			d.Use = c.useOf(d.Identity, node.Replica(d.Path))
		}
		d.State = c.stateOf(&d, fails)
		o.Databases = append(o.Databases, d)
	}
	if !c.Deep && len(databases) > 0 {
		o.skip(ByChoice, "", "The next start does not read older segments and snapshots. Add --deep to verify every file.")
	}
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	c.advise(o)
	o.finish()
	return o, nil
}

func (c *round) stateOf(d *Database, failsToOpen bool) DatabaseState {
	nodeRuns := c.status.State == node.Running || c.status.State == node.NotResponding
	nodeExits := c.host.Node.NextStart == Exits
	switch {
	case failsToOpen, nodeExits && !nodeRuns:
		return DatabaseFails
	case c.live.has(d.Identity, Frozen) && (d.NextStart == Starts && !nodeExits || c.inMemory()):
		return DatabaseFrozen
	case c.inMemory():
		return DatabaseOpens
	case d.NextStart == Unknown, d.doubtful:
		return DatabaseUnknown
	case d.NextStart == Starts && !d.Emptied.IsZero():
		return DatabaseEmpty
	case d.NextStart == Starts && !nodeExits:
		return DatabaseOpens
	case d.NextStart == Starts, d.Use != Closed && nodeRuns:
		return DatabaseAtRisk
	case d.NextStart == Empty:
		return DatabaseEmpty
	default:
		return DatabaseFails
	}
}

func (c *round) inMemory() bool { return c.presence.Process != nil && c.presence.Process.InMemory() }

// useOf asks the node's locks, and then its metrics.
func (c *round) useOf(identity string, path node.Replica) Use {
	locked, known := c.presence.HasOpen(path)
	metrics, isMentioned := c.metricsOf(identity), c.activities[identity] != nil
	switch {
	case locked:
		return Open
	case c.status.State == node.Stopped, known && paths.Exists(path.Lock()): // an open replica may have been moved
		return Closed
	case isMentioned && (metrics.Total(node.OpenFailures) == 0 || metrics.Total(node.Hosted) > 0):
		return Open
	case c.activities != nil && !isMentioned:
		return Closed
	default:
		return UseUnknown
	}
}

// failsToOpen reports whether the running node's latest attempt to open a database failed.
// The counters never fall, so a database that has opened since must be told apart.
func (c *round) failsToOpen(d *Database) bool {
	metrics := c.metricsOf(d.Identity)
	failures, isHosted := metrics.Total(node.OpenFailures), metrics.Total(node.Hosted) > 0
	if failures == 0 || failures >= metrics.Total(node.OpenAttempts) {
		return failures > 0
	}
	if locked, known := c.presence.HasOpen(node.Replica(d.Path)); known && c.presence.Process != nil {
		// While clients retry, the lock is held by the attempt that is about to fail.
		return !locked || !isHosted && d.NextStart == Refuses
	}
	if failed, known := c.lastOpenFailed[d.Identity]; known {
		return failed
	}
	return !isHosted
}
