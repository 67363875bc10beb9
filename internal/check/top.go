package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
)

// A Profile says where a node's time and memory went between two readings. docs/reference/top.md describes its fields.
type Profile struct {
	FormatVersion int               `json:"format_version"`
	Seconds       float64           `json:"seconds"`
	Summary       string            `json:"summary"`
	Databases     []DatabaseProfile `json:"databases"`
	Findings      []Finding         `json:"findings"`
	Skipped       []Skip            `json:"not_checked"`
}

// A DatabaseProfile is that of one database. Busy is a share of the time, from 0 to 1.
type DatabaseProfile struct {
	Name        string           `json:"name,omitempty"`
	Identity    string           `json:"identity"`
	Busy        float64          `json:"busy"`
	MemoryBytes int64            `json:"memory_bytes"`
	Clients     int64            `json:"clients"`
	Reducers    []ReducerProfile `json:"reducers"`
	Tables      []TableProfile   `json:"tables"`

	summary string
}

// A ReducerProfile is that of a reducer that ran.
type ReducerProfile struct {
	Name                    string   `json:"name"`
	Busy                    float64  `json:"busy"`
	CallsPerSecond          float64  `json:"calls_per_second"`
	FailuresPerSecond       float64  `json:"failures_per_second"`
	MillisecondsPerCall     float64  `json:"milliseconds_per_call"`
	CommitlogBytesPerSecond *float64 `json:"commitlog_bytes_per_second,omitempty"`
}

// A TableProfile is that of one of the module's tables.
type TableProfile struct {
	Name          string   `json:"name"`
	Rows          int64    `json:"rows"`
	RowsPerSecond float64  `json:"rows_per_second"`
	WrittenBy     []string `json:"written_by"`
}

// Top compares two readings of a node's metrics, a window apart. dir may be "", and status needs only its probe.
// A database that is wanted is chosen as by [node.Resolve].
func Top(
	ctx context.Context, dir node.Dir, status node.Status, options Options, wanted string, window time.Duration,
) (*Profile, error) {
	c := NewChecker(dir, options).newRound(ctx, status)
	c.isTop, c.control, c.part = true, new(controldb.Contents), new(Observation)
	if dir == "" {
		c.part.skip(ByChoice, "", "Without the data directory, database names and commitlog sizes are not known.")
	} else if err := c.readControlDB(); err != nil {
		c.unreadable(err)
	}
	began := c.Clock.Now()
	if err := cmp.Or(c.readMetrics(began, window), ctx.Err()); err != nil {
		return nil, err
	} else if c.activities == nil {
		return nil, errors.New("the answer is empty")
	}
	databases, err := c.chooseWanted(wanted)
	if err != nil {
		return nil, err
	}
	if version, err := status.Probe.Health(ctx); err == nil {
		c.skipMissingMetrics(release(version))
	}
	c.judgeActivity(databases)
	c.advise(c.part)
	c.part.finish()
	p := &Profile{FormatVersion: formatVersion, Seconds: window.Seconds(), Databases: []DatabaseProfile{}}
	for _, d := range databases {
		switch a := c.activities[d.Identity]; {
		case c.metricsOf(d.Identity).Total(node.Transactions) == 0: // it is not open
		case a.recent[0].at.After(began):
			c.part.skip(Undecided, "", "%s was opened or restarted meanwhile. Run sidenote top again.", d.Label())
		default:
			p.Seconds = a.last.at.Sub(began).Round(time.Second / 10).Seconds()
			p.Databases = append(p.Databases, c.workloadOf(d).profile())
		}
	}
	slices.SortStableFunc(p.Databases, func(a, b DatabaseProfile) int { return cmp.Compare(b.Busy, a.Busy) })
	p.Findings, p.Skipped = append([]Finding{}, c.part.Findings...), append([]Skip{}, c.part.Skipped...)
	p.Summary = p.summary()
	return p, nil
}

// chooseWanted goes by the metrics where no control database lists the databases.
func (c *round) chooseWanted(wanted string) (_ []controldb.Database, err error) {
	if len(c.control.Databases) == 0 {
		for _, identity := range slices.Sorted(maps.Keys(c.activities)) {
			if !strings.HasPrefix(identity, "00000000") { // the node tries each module out under such an identity
				c.control.Databases = append(c.control.Databases, controldb.Database{Identity: identity})
			}
		}
	}
	if wanted != "" {
		c.Databases, err = node.Resolve(wanted, c.choose())
	}
	return c.choose(), err
}

func (p *Profile) summary() string {
	isSure := !slices.ContainsFunc(p.Skipped, func(s Skip) bool { return s.Reason == Inconclusive || s.Reason >= Undecided })
	switch {
	case len(p.Findings) > 0:
		first, _, _ := strings.Cut(p.Findings[0].Detail, ". ")
		return strings.TrimSuffix(first, ".") + "."
	case len(p.Databases) == 0 && isSure:
		return "No database is open. The node opens a database only on request."
	case len(p.Databases) == 0:
		return "Nothing could be measured."
	case isSure:
		return "No problem found. " + p.Databases[0].summary
	default:
		return p.Databases[0].summary + " Not everything could be checked."
	}
}

func (w workload) profile() DatabaseProfile {
	m, seconds := w.gain, w.seconds
	rounded := func(value float64) float64 { return math.Round(value*1e4) / 1e4 }
	p := DatabaseProfile{
		Name: w.database.Name(), Identity: w.database.Identity, Busy: rounded(min(1, m.Total(node.Busy)/seconds)),
		MemoryBytes: int64(w.last.Total(node.WasmMemory) + w.last.Total(node.ScriptMemory)),
		Clients:     int64(w.last.Total(node.Clients)), Reducers: []ReducerProfile{}, Tables: []TableProfile{},
		summary: w.busyText(),
	}
	// The node books a call's time only when it ends.
	if running := w.runningReducer(false); m.Total(node.Transactions) == 0 && (w.stall.Metrics != nil || running != "") {
		running = cmp.Or(running, "a call")
		p.Busy, p.summary = 1, w.database.Label()+" has finished no transaction, since "+running+" has not returned."
		w.unknown("the metrics do not show how long %s will take.", running)
	}
	written := w.commitlogBytes()
	for _, name := range w.busiest {
		busy, calls := m[node.Busy][name], m[node.Calls][name]
		r := ReducerProfile{name, rounded(min(1, busy/seconds)), rounded(calls / seconds),
			rounded(m[node.Failures][name] / seconds), rounded(1000 * busy / calls), nil}
		if written != nil {
			r.CommitlogBytesPerSecond = new(math.Round(written[name] / seconds))
		}
		p.Reducers = append(p.Reducers, r)
	}
	for name, rows := range w.last.Metrics[node.Rows] {
		if !strings.HasPrefix(name, "st_") {
			growth := (rows - w.recent[0].Metrics[node.Rows][name]) / seconds
			p.Tables = append(p.Tables, TableProfile{name, int64(rows), rounded(growth), w.writersOf(name)})
		}
	}
	slices.SortFunc(p.Tables, func(a, b TableProfile) int {
		return cmp.Or(cmp.Compare(b.RowsPerSecond, a.RowsPerSecond), cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Name, b.Name))
	})
	return p
}

// commitlogBytes adds up the window's commits by their reducer. It gives nil if that is not known.
func (w workload) commitlogBytes() map[string]float64 {
	if w.database.Replica == "" || len(w.busiest) == 0 {
		return nil
	}
	from, bytes := w.recent[0].at, map[string]float64{}
	log, err := commitlog.List(w.dir.Replica(w.database.Replica).Commitlog())
	isEarly := func(_ uint64, at time.Time) bool { return !at.IsZero() && at.Before(from) }
	for call, failure := range commitlog.Calls(w.ctx, log.Segments, isEarly) {
		if err = cmp.Or(err, failure); call.At.After(w.last.at) {
			break
		} else if call.At.After(from) {
			bytes[call.Reducer] += float64(call.Size)
		}
	}
	if err != nil {
		w.skip("The commitlog of %s could not be read: %v.", w.database.Label(), err)
		return nil
	}
	return bytes
}
