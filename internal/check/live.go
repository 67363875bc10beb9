package check

import (
	"context"
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
)

const (
	metricsTimeout = 20 * time.Second
	// A queue is watched if it is this long, for so many samples, a second apart.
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
		c.checkHealth(status.Probe)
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
		c.find(NodeInMemory, "", "Process %d was started with --in-memory.", process.PID)
	}
	if used := c.status.Descriptors; used.Low() {
		c.find(DescriptorsLow, "", "Process %d has %s open, of at most %s.",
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
				f := finding(database, DeletedFileInUse, file.Path, detail, process.PID, file.Descriptor)
				c.part.Findings = append(c.part.Findings, f)
			}
		}
	}
}

// checkHealth takes the running node's version.
func (c *round) checkHealth(probe *node.Probe) {
	ctx, cancel := context.WithTimeout(c.ctx, metricsTimeout)
	defer cancel()
	if version, err := probe.Health(ctx); err != nil {
		c.skip("The node's health and version: %v.", err)
	} else if release(version).valid() {
		c.part.Node.Version = version
	}
}

func (c *round) checkMetrics(probe *node.Probe, databases []controldb.Database) {
	var samples []map[string]node.Metrics
	for len(samples) < queueSamples {
		ctx, cancel := context.WithTimeout(c.ctx, metricsTimeout)
		metrics, err := probe.Metrics(ctx)
		cancel()
		if err != nil {
			c.skip("Databases that failed to open, and the queues: the node's metrics could not be read (%v).", err)
			break
		}
		samples = append(samples, metrics)
		c.noteMetrics(metrics)
		watched := slices.ContainsFunc(databases, func(d controldb.Database) bool {
			return reducersWait(series(samples, d)) || clientsLag(series(samples, d))
		})
		if !watched {
			break
		}
		if len(samples) < queueSamples {
			c.sleep(time.Second)
		}
	}
	if version := release(c.part.Node.Version); version.valid() && !version.countsFailedOpens() {
		c.skip("Databases that failed to open: the metrics of %s do not count them.", version)
	}
	for _, database := range databases {
		if len(samples) == queueSamples {
			c.judgeQueues(database, series(samples, database))
		}
	}
}

// noteMetrics keeps a reading, and what it shows beside the one before.
func (c *round) noteMetrics(metrics map[string]node.Metrics) {
	for identity, now := range metrics {
		before := c.metrics[identity]
		attempts, failures := now.OpenAttempts-before.OpenAttempts, now.OpenFailures-before.OpenFailures
		switch {
		case c.metrics == nil, attempts+failures == 0:
		case failures > 0 && failures < attempts: // in which order is not known
			delete(c.lastOpenFailed, identity)
		default:
			c.lastOpenFailed[identity] = failures > 0
		}
	}
	c.metrics = metrics
}

func series(samples []map[string]node.Metrics, database controldb.Database) (metrics []node.Metrics) {
	for _, sample := range samples {
		metrics = append(metrics, sample[database.Identity])
	}
	return metrics
}

func eachStep(series []node.Metrics, holds func(before, after node.Metrics) bool) bool {
	for i := 1; i < len(series); i++ {
		if !holds(series[i-1], series[i]) {
			return false
		}
	}
	return true
}

// reducersWait reports whether a long queue grows from each sample to the next, or stands with nothing done.
func reducersWait(series []node.Metrics) bool {
	return series[0].ReducerQueue >= longReducerQueue && eachStep(series, func(before, after node.Metrics) bool {
		stuck := after.ReducerQueue >= before.ReducerQueue && after.Transactions == before.Transactions
		return stuck || after.ReducerQueue > before.ReducerQueue
	})
}

func clientsLag(series []node.Metrics) bool {
	return series[0].OutgoingQueue >= longOutgoingQueue && eachStep(series, func(before, after node.Metrics) bool {
		return after.OutgoingQueue >= before.OutgoingQueue
	})
}

func (c *round) judgeQueues(database controldb.Database, series []node.Metrics) {
	add := func(slug, format string, args ...any) {
		f := finding(database, slug, string(c.dir.Replica(database.Replica)), format, args...)
		c.part.Findings = append(c.part.Findings, f)
	}
	first, last := series[0], series[len(series)-1]
	if reducersWait(series) {
		add(ReducerQueue, "%s wait, after %s three seconds earlier. Meanwhile it finished %s.",
			text.Count(int64(last.ReducerQueue), "call"), text.Number(int64(first.ReducerQueue)),
			text.Count(int64(last.Transactions-first.Transactions), "transaction"))
	}
	if clientsLag(series) {
		add(OutgoingQueue, "%s wait for its clients, after %s three seconds earlier.",
			text.Count(int64(last.OutgoingQueue), "message"), text.Number(int64(first.OutgoingQueue)))
	}
}
