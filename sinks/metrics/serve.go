package metrics

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sidenote/internal/node"
	"sidenote/patterns"
)

// Handler serves /metrics and /healthz.
func (s *Sink) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	// A compressor would cost more memory than all the series do.
	options := promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 8}
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, options))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.options.Health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = fmt.Fprintln(w, "ok") // only the client can fail
		}
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, "sidenote serves /metrics and /healthz")
	})
	return mux
}

// A collector makes the series at each scrape, so that counting an event costs only an addition.
type collector struct{ *Sink }

// Describe sends nothing, which tells the registry that the series vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	family := func(kind prometheus.ValueType) func(name, help string, labels ...string) func(float64, ...string) {
		return func(name, help string, labels ...string) func(float64, ...string) {
			description := prometheus.NewDesc("sidenote_"+name, help, labels, nil)
			return func(value float64, labels ...string) {
				out <- prometheus.MustNewConstMetric(description, kind, value, labels...)
			}
		}
	}
	counter, gauge := family(prometheus.CounterValue), family(prometheus.GaugeValue)

	bytes, lines := c.options.Progress()
	version, records := c.options.Catalog()
	gauge("build_info", "The release of sidenote.", "version")(1, c.options.Version)
	gauge("catalog_info", "The version of the loaded catalog.", "version")(1, version)
	gauge("catalog_records", "Records in the loaded catalog.")(float64(records))
	gauge("start_time_seconds", "When the counters started, in Unix time.")(unixSeconds(c.started))
	counter("read_bytes_total", "Bytes of log read.")(float64(bytes))
	counter("read_lines_total", "Lines of log read.")(float64(lines))
	gauge("lag_bytes", "Bytes in the followed files that are not read yet.")(float64(c.options.Lag()))
	gauge("blocked_seconds", "How long a durable sink has been holding reading up.")(c.options.Blocked().Seconds())
	diskFull := gauge("disk_full", "Whether a disk with the data directory, the output or the state is full.")
	diskFull(oneIf(c.options.DiskFull()))
	if o, isUp := c.options.Node(); o != nil {
		if o.Node.State != node.Unknown {
			gauge("node_up", "Whether the node runs, and answers if it can be asked.")(oneIf(isUp))
		}
		if b := o.Node.Backups; b != nil {
			age := math.Inf(1)
			if b.Newest != "" {
				age = time.Since(b.Time).Seconds()
			}
			gauge("backup_age_seconds", "The age of the newest sound backup, or +Inf if there is none.")(age)
		}
		state := gauge("database_state", "1 for the state that a database is in.", "database", "name", "state")
		for _, d := range o.Databases {
			state(1, d.Identity, label(d.Name), string(d.State))
		}
		findings, counts := gauge("findings", "What the node shows now.", "slug", "severity", "database", "name"), map[[4]string]int{}
		for _, f := range o.Findings {
			counts[[4]string{f.Slug, f.Severity.String(), f.Database, label(f.DatabaseName)}]++
		}
		for labels, count := range counts {
			findings(float64(count), labels[:]...)
		}
	}
	failures := counter("sink_failures_total", "Failed attempts to deliver events or save the state.", "sink")
	failing := gauge("sink_failing", "Whether a sink's latest attempt failed.", "sink")
	dropped := counter("sink_dropped_events_total", "Events that a sink gave up on.", "sink")
	for _, name := range c.options.Outputs {
		attempts, events, isFailing := c.options.Counts(name)
		failures(float64(attempts), name)
		failing(oneIf(isFailing), name)
		dropped(float64(events), name)
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	counter("unknown_errors_total", "Warnings, errors and panics that no record matches.")(float64(c.unknown))
	counter("gaps_total", "Times that log lines were lost before they could be read.")(float64(c.gaps))
	events := counter("events_total", "Events by severity.", "severity")
	for severity, count := range c.bySeverity {
		events(float64(count), cmp.Or(patterns.Severity(severity).String(), "none"))
	}
	help := map[string]string{
		"slug":  "Events by slug; _unknown have none, and _other are past the cap.",
		"fault": "Events by fault, or by slug where they have none.",
	}
	for key, seen := range c.counts {
		events := counter(key.by+"_events_total", help[key.by], key.by, "severity")
		events(float64(seen.events), key.name, key.severity.String())
		lastSeen := gauge(key.by+"_last_seen_timestamp_seconds",
			"When a "+key.by+"'s latest event was read, in Unix time.", key.by, "severity")
		lastSeen(unixSeconds(seen.last), key.name, key.severity.String())
	}
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
