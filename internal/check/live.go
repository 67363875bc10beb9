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
		c.skip("The node's process is not visible here, so its descriptors and deleted files could not be checked.")
	}
	switch {
	case status.Answered:
		if version, err := status.Probe.Health(c.ctx); err != nil {
			c.skip("The node's health and version could not be read: %v.", err)
		} else if release(version).valid() {
			c.part.Node.Version = version
		}
		c.checkMetrics()
	case status.PingError != nil && status.State == node.NotResponding:
		c.find(NodeNotResponding, "", "A ping to %s failed: %v.", status.URL, status.PingError)
	case status.PingError != nil:
		c.skip("sidenote could not ping the node or read the metrics: %v.", status.PingError)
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
		c.skip("The node's open files could not be listed. To find deleted files in use, run as the node's user or as root.")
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
		c.skip("The node's metrics could not be read, so a failing, frozen or slow database may go unseen: %v.", err)
	}
	version := release(c.part.Node.Version)
	if !version.has(countsFailedOpens) {
		c.skip("The metrics of %s do not show whether a database failed to open.", version)
	}
	c.skipMissingMetrics(version)
}

func (c *round) skipMissingMetrics(version release) {
	if !version.has(countsScheduledCalls) {
		c.skip("The metrics of %s do not count scheduled calls, so a stopped schedule may go unseen.", version)
	}
}
