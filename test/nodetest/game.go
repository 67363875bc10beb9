package nodetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Game keeps a database's metrics as a node does. It has a table "item", and the timers of the reducers
// "tick", which runs at an interval, and "wave", which inserts its own next timer.
type Game struct {
	identity string

	mutex  sync.Mutex
	series map[string]float64
}

// NewGame gives the metrics of a database that has just been opened.
func (d *Database) NewGame() *Game {
	g := &Game{identity: d.Identity, series: map[string]float64{}}
	g.Set("data_size_blob_store_num_blobs", 1)
	g.Set("worker_connected_clients", 3)
	g.Set("worker_wasm_memory_bytes", 1<<20)
	g.Add("num_txns_total", 1, "txn_type", "Internal")
	for _, reducer := range []string{"init", "tick", "wave", "buy", "spin"} {
		g.Set("reducer_plus_query_duration_sec_count", 0, "reducer", reducer)
	}
	for table, rows := range map[string]float64{"item": 0, "tick_timer": 1, "wave_timer": 1} {
		g.Set("num_table_rows", rows, "table_name", table)
	}
	return g
}

func (g *Game) change(name string, labels []string, value func(float64) float64) {
	name = fmt.Sprintf("spacetime_%s{db=%q", name, g.identity)
	for pair := range slices.Chunk(labels, 2) {
		name += "," + pair[0] + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(pair[1]) + `"`
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.series[name] = value(g.series[name])
}

// Set gives a series a value. Its name lacks the "spacetime_", and its labels come in pairs.
func (g *Game) Set(name string, value float64, labels ...string) {
	g.change(name, labels, func(float64) float64 { return value })
}

// Add adds to a series.
func (g *Game) Add(name string, value float64, labels ...string) {
	g.change(name, labels, func(old float64) float64 { return old + value })
}

// Text gives the answer of /v1/metrics.
func (g *Game) Text() string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(g.series)) {
		fmt.Fprintf(&text, "%s} %v\n", name, g.series[name])
	}
	return text.String()
}

// Begin takes calls off the queue, under the node's name for them, after each has waited.
func (g *Game) Begin(label string, calls float64, wait time.Duration) {
	g.Add("reducer_wait_time_sec_count", calls, "reducer", label)
	g.Add("reducer_wait_time_sec_sum", calls*wait.Seconds(), "reducer", label)
}

// Finish ends calls that each took a time.
func (g *Game) Finish(reducer string, calls float64, each time.Duration, committed bool) {
	g.Add("num_txns_total", calls, "committed", fmt.Sprint(committed), "reducer", reducer, "txn_type", "Reducer")
	g.Add("txn_cpu_time_sec_sum", calls*each.Seconds(), "reducer", reducer, "txn_type", "Reducer")
	g.Add("reducer_plus_query_duration_sec_count", calls, "reducer", reducer)
}

// Call is for a client's calls.
func (g *Game) Call(reducer string, calls float64, each time.Duration) {
	g.Begin(reducer, calls, 0)
	g.Finish(reducer, calls, each, true)
}

// Fire begins scheduled calls.
func (g *Game) Fire(reducer string, calls float64, wait time.Duration) {
	g.Begin("scheduled reducer", calls, wait)
	g.Add("scheduled_function_delay_seconds_count", calls, "function", reducer)
}

// Tick runs that reducer so many times.
func (g *Game) Tick(calls float64, each, wait time.Duration) {
	g.Fire("tick", calls, wait)
	g.Finish("tick", calls, each, true)
}

// Wave runs that reducer once. Unless it succeeds and rearms, its table is empty afterwards.
func (g *Game) Wave(succeeds, rearms bool) {
	g.Fire("wave", 1, 0)
	if g.Finish("wave", 1, time.Millisecond, succeeds); succeeds && rearms {
		g.Insert("wave_timer", "wave", 1, 0)
	}
	g.Delete("wave_timer", "Internal", 1)
}

// Insert adds rows of a size.
func (g *Game) Insert(table, reducer string, rows, size float64) {
	g.Add("num_rows_inserted_total", rows, "reducer_or_query", reducer, "table_name", table, "txn_type", "Reducer")
	g.Add("num_table_rows", rows, "table_name", table)
	g.Add("table_size_bytes", rows*size, "table_name", table)
}

// Delete removes rows in a transaction of a kind: Reducer, Sql, or the node's own, which is Internal.
func (g *Game) Delete(table, kind string, rows float64) {
	g.Add("num_rows_deleted_total", rows, "table_name", table, "txn_type", kind)
	g.Add("num_table_rows", -rows, "table_name", table)
}

// Play is one second of a healthy game.
func (g *Game) Play() {
	g.Tick(20, 2*time.Millisecond, time.Millisecond)
	g.Wave(true, true)
	g.Call("buy", 2, time.Millisecond)
	g.Insert("item", "buy", 2, 200)
}

// Wait adds to the calls that wait.
func (g *Game) Wait(calls float64) { g.Add("worker_instance_operation_queue_length", calls) }
