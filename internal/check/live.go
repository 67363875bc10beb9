package check

import (
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
)

func (c *round) checkLive(databases []controldb.Database) {
	status := &c.status
	if status.State == node.Stopped || !status.Started.Equal(c.metricsRun) {
		c.activities, c.metricsRun, c.lastOpenFailed = nil, status.Started, map[string]bool{}
	}
	if status.Process != nil {
		c.checkProcess(status.Process, databases)
	} else if status.State != node.Stopped {
		c.skip("The node's process, which is not visible here: deleted files that it writes to, and its descriptors.")
	}
	switch {
	case status.Answered:
		if version, err := status.Probe.Health(c.ctx); err != nil {
			c.skip("The node's health and version: %v.", err)
		} else if release(version).valid() {
			c.part.Node.Version = version
		}
		c.checkMetrics()
	case status.PingError != nil && status.State == node.NotResponding:
		c.find(NodeNotResponding, "", "A ping to %s failed: %v.", status.URL, status.PingError)
	case status.PingError != nil:
		c.skip("Whether the node answers, and its metrics: %v.", status.PingError)
	}
	c.judgeActivity(databases)
	c.checkBackups()
}

func (c *round) checkProcess(process *node.Process, databases []controldb.Database) {
	if process.Suspended {
		c.find(NodeSuspended, "", "A signal such as SIGSTOP holds process %d.", process.PID)
	}
	if process.InMemory() {
		c.find("check-node-in-memory", "", "Process %d was started with --in-memory.", process.PID)
	}
	if used := c.status.Descriptors; used.Low() {
		c.find("check-descriptors-near-limit", "", "Process %d has %s open, of at most %s.",
			process.PID, text.Count(used.Count, "descriptor"), text.Number(used.Limit))
	}
	deleted, err := process.DeletedFiles()
	if err != nil {
		c.skip("Deleted files that the node writes to: run the check as its user, or as root.")
	}
	const detail = "Process %d still writes to it. Until that ends, it can be read at %s."
	for _, file := range deleted {
		if file.Replica == "" {
			c.find(DeletedFileInUse, file.Path, detail, process.PID, file.Descriptor)
		}
		for _, database := range databases {
			if file.Replica != "" && database.Replica == file.Replica {
				c.part.find(database, DeletedFileInUse, file.Path, detail, process.PID, file.Descriptor)
			}
		}
	}
}

func (c *round) checkMetrics() {
	var window time.Duration
	if c.host == nil { // later observations have earlier readings to compare with
		window = firstWindow
	}
	if err := c.readMetrics(c.Clock.Now(), window); err != nil {
		c.skip("Databases that failed to open, or are frozen or slow: the node's metrics could not be read (%v).", err)
	}
	version := release(c.part.Node.Version)
	if !version.has(countsFailedOpens) {
		c.skip("Databases that failed to open: the metrics of %s do not count them.", version)
	}
	c.skipMissingMetrics(version)
}

func (c *round) skipMissingMetrics(version release) {
	if !version.has(countsScheduledCalls) {
		c.skip("Some stopped schedules: the metrics of %s do not count scheduled calls.", version)
	}
}
