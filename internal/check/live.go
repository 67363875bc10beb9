package check

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
)

const (
	pingTimeout    = 5 * time.Second
	metricsTimeout = 20 * time.Second
	// A queue is watched if it is this long, for so many samples, a second apart.
	longReducerQueue  = 10
	longOutgoingQueue = 100
	queueSamples      = 4
)

func (c *checker) checkLive(databases []controldb.Database) {
	process := c.presence.Process
	if process != nil {
		c.checkProcess(process, databases)
	} else if c.presence.State != node.Stopped {
		c.skip("The node's process, which is not visible here: deleted files that it writes to, and its descriptors.")
	}
	probe := c.Probe
	switch {
	case c.report.Node.State == node.NotResponding, probe == nil && c.presence.State == node.Stopped:
		return
	case c.NoProbe:
		c.skip("Whether the node answers, and its metrics: the probe is off.")
		return
	case probe == nil && process == nil:
		c.skip("Whether the node answers, and its metrics: give --node-url.")
		return
	case probe == nil:
		address, err := process.URL()
		if err == nil {
			probe, err = node.NewProbe(address)
		}
		if err != nil {
			c.skip("Whether the node answers, and its metrics: %v. Give --node-url.", err)
			return
		}
	}
	if c.ping(probe) {
		c.checkMetrics(probe, databases)
	}
}

func (c *checker) checkProcess(process *node.Process, databases []controldb.Database) {
	if process.Suspended {
		c.report.Node.State = node.NotResponding
		c.find(NodeSuspended, "", "A signal such as SIGSTOP holds process %d.", process.PID)
	}
	if process.InMemory() {
		c.find(NodeInMemory, "", "Process %d was started with --in-memory.", process.PID)
	}
	files, err := process.OpenFiles()
	if err != nil {
		c.skip("Deleted files that the node writes to, and its descriptors: run the check as its user, or as root.")
		return
	}
	if files.Limit > 0 && files.Count >= files.Limit-files.Limit/5 {
		c.find(DescriptorsLow, "", "Process %d has %s open, of at most %s.",
			process.PID, text.Count(files.Count, "descriptor"), text.Number(files.Limit))
	}
	const detail = "Process %d still writes to it. Until that ends, it can be read at %s."
	for _, file := range files.Deleted {
		if file.Replica == "" {
			c.find(DeletedFileInUse, file.Path, detail, process.PID, file.Descriptor)
		}
		for _, database := range databases {
			if file.Replica != "" && database.Replica == file.Replica {
				f := finding(database, DeletedFileInUse, file.Path, detail, process.PID, file.Descriptor)
				c.report.Findings = append(c.report.Findings, f)
			}
		}
	}
}

// ping reports whether the node answers, and takes its version if so.
func (c *checker) ping(probe *node.Probe) bool {
	ctx, cancel := context.WithTimeout(c.ctx, pingTimeout)
	defer cancel()
	state := &c.report.Node
	state.URL = probe.String()
	err := probe.Ping(ctx)
	status, answered := errors.AsType[node.StatusError](err)
	switch {
	case err == nil:
		if state.State != node.Running {
			state.State, state.StateEvidence = node.Running, "it answers at "+state.URL
		}
		if version, err := probe.Health(ctx); err != nil {
			c.skip("The node's health and version: %v.", err)
		} else if release(version).valid() {
			state.Version = version
		}
	case answered && status < 500:
		c.skip("Whether the node answers, and its metrics: %s gives %v, which no node does.", state.URL, err)
	case state.State == node.Stopped && (answered || errors.Is(err, syscall.ECONNREFUSED)):
	default:
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("no answer in " + pingTimeout.String())
		}
		state.State = node.NotResponding
		c.find(NodeNotResponding, "", "A ping to %s failed: %v.", state.URL, err)
	}
	return err == nil
}

func (c *checker) checkMetrics(probe *node.Probe, databases []controldb.Database) {
	var samples []map[string]node.Metrics
	for len(samples) < queueSamples {
		ctx, cancel := context.WithTimeout(c.ctx, metricsTimeout)
		metrics, err := probe.Metrics(ctx)
		cancel()
		if err != nil {
			c.skip("Databases that failed to open, and the queues: the node's metrics could not be read (%v).", err)
			break
		}
		samples, c.report.HasMetrics = append(samples, metrics), true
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
	if version := release(c.report.Node.Version); version.valid() && !version.countsFailedOpens() {
		c.skip("Databases that failed to open: the metrics of %s do not count them.", version)
	}
	for _, database := range databases {
		if len(samples) > 0 {
			c.judgeMetrics(database, series(samples, database))
		}
	}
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

func (c *checker) judgeMetrics(database controldb.Database, series []node.Metrics) {
	add := func(slug, format string, args ...any) {
		f := finding(database, slug, string(c.dir.Replica(database.Replica)), format, args...)
		c.report.Findings = append(c.report.Findings, f)
	}
	first, last := series[0], series[len(series)-1]
	// The counters never fall, so a database that has opened since must be told apart.
	failing := last.OpenFailures >= last.OpenAttempts
	if last.OpenFailures > 0 && c.presence.Process != nil {
		open, known := c.presence.HasOpen(c.dir.Replica(database.Replica))
		failing = failing || known && !open
	}
	if last.OpenFailures > 0 && failing {
		add(DatabaseFailing, "It has failed to open %s since the node started.", text.Times(int64(last.OpenFailures)))
	}
	if len(series) < queueSamples {
		return
	}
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
