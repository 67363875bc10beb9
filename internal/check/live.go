package check

import (
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
)

const (
	// A queue of this length is watched for queueSamples samples, a second apart.
	longReducerQueue  = 10
	longOutgoingQueue = 100
	queueSamples      = 4
)

func (c *round) checkLive(databases []controldb.Database) {
	status := &c.status
	if status.State == node.Stopped || !status.Started.Equal(c.metricsRun) {
		c.metrics, c.metricsRun, c.lastOpenFailed = nil, status.Started, map[string]bool{}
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
		c.checkMetrics(status.Probe, databases)
	case status.PingError != nil && status.State == node.NotResponding:
		c.find(NodeNotResponding, "", "A ping to %s failed: %v.", status.URL, status.PingError)
	case status.PingError != nil:
		c.skip("Whether the node answers, and its metrics: %v.", status.PingError)
	}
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

// checkMetrics reads the metrics again only while some database's queue looks bad.
func (c *round) checkMetrics(probe *node.Probe, databases []controldb.Database) {
	queues := make([]queueWatch, len(databases))
	for sample := 1; sample <= queueSamples; sample++ {
		metrics, err := probe.Metrics(c.ctx)
		if err != nil {
			c.skip("Databases that failed to open, and the queues: the node's metrics could not be read (%v).", err)
			queues = nil
			break
		}
		c.noteMetrics(metrics)
		for i, d := range databases {
			queues[i].add(metrics[d.Identity], sample == 1)
		}
		if !slices.ContainsFunc(queues, func(q queueWatch) bool { return q.reducersWait || q.clientsLag }) {
			break
		}
		if sample < queueSamples {
			c.sleep(time.Second)
		}
	}
	if version := release(c.part.Node.Version); version.valid() && !rulesOf(version).has(countsFailedOpens) {
		c.skip("Databases that failed to open: the metrics of %s do not count them.", version)
	}
	for i, q := range queues {
		c.judgeQueues(databases[i], q)
	}
}

// noteMetrics keeps a reading, and notes from the change whether each database's latest opening failed.
func (c *round) noteMetrics(metrics map[string]node.Metrics) {
	for identity, now := range metrics {
		before := c.metrics[identity]
		attempts, failures := now.OpenAttempts-before.OpenAttempts, now.OpenFailures-before.OpenFailures
		switch {
		case c.metrics == nil, attempts+failures == 0:
		case failures > 0 && failures < attempts: // some failed and some did not, in an unknown order
			delete(c.lastOpenFailed, identity)
		default:
			c.lastOpenFailed[identity] = failures > 0
		}
	}
	c.metrics = metrics
}

// A queueWatch follows one database's queues from sample to sample.
type queueWatch struct {
	first, last node.Metrics
	// reducersWait holds while a long queue grows, or stands with nothing done.
	// clientsLag holds while a long queue does not shrink.
	reducersWait, clientsLag bool
}

func (q *queueWatch) add(now node.Metrics, isFirst bool) {
	if isFirst {
		*q = queueWatch{now, now, now.ReducerQueue >= longReducerQueue, now.OutgoingQueue >= longOutgoingQueue}
		return
	}
	stuck := now.ReducerQueue == q.last.ReducerQueue && now.Transactions == q.last.Transactions
	q.reducersWait = q.reducersWait && (stuck || now.ReducerQueue > q.last.ReducerQueue)
	q.clientsLag = q.clientsLag && now.OutgoingQueue >= q.last.OutgoingQueue
	q.last = now
}

func (c *round) judgeQueues(database controldb.Database, q queueWatch) {
	path := string(c.dir.Replica(database.Replica))
	if q.reducersWait {
		c.part.find(database, "check-reducer-queue", path,
			"%s wait, after %s three seconds earlier. Meanwhile it finished %s.",
			text.Count(int64(q.last.ReducerQueue), "call"), text.Number(int64(q.first.ReducerQueue)),
			text.Count(int64(q.last.Transactions-q.first.Transactions), "transaction"))
	}
	if q.clientsLag {
		c.part.find(database, "check-outgoing-queue", path, "%s wait for its clients, after %s three seconds earlier.",
			text.Count(int64(q.last.OutgoingQueue), "message"), text.Number(int64(q.first.OutgoingQueue)))
	}
}
