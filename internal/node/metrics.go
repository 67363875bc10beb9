package node

import (
	"math"
	"strings"
)

// Metrics are one database's figures: for each [Measure], its values by name. Counters run from the node's start.
// A figure that the node does not give reads as zero.
type Metrics [measures]map[string]float64

// A Measure is one kind of figure.
type Measure int

// The measures. Times are in seconds.
const (
	// These have one value, under "".

	OpenAttempts Measure = iota // from 2.7.1 on, like the next
	OpenFailures
	Hosted // 1 while the node has the database open
	Transactions
	Waiting       // calls that wait for a WebAssembly module
	ScriptWaiting // calls that wait for a JavaScript module
	Outgoing      // messages that wait for clients
	Clients
	WasmMemory
	ScriptMemory
	Subscriptions   // the transactions of new subscriptions
	SubscribedRows  // read for them
	SubscribedBytes // sent for them

	// These are by reducer. Other work, such as a query, is under "" or under the node's own name for it.

	Busy
	Calls
	Failures
	Finished  // like Calls, but it lists every reducer of the module
	Started   // calls that have left the queue. Scheduled calls are all under one name
	Waited    // their time in the queue
	Scheduled // scheduled calls that have started since the last publish, from 2.8.0 on

	// These are by table.

	Rows
	listedRows // like Rows, but up to 15 s old
	TableBytes
	DeletedByNode // as the row of a one-shot timer is, once it has fired
	DeletedByReducer
	DeletedBySQL

	// These are by a [Pair].

	Inserted    // table and reducer
	Scans       // table and columns: subscriptions that filter on columns without an index, from 1.12.0 on
	ScannedRows // what those have read

	measures
)

// Pair joins two names. No name holds the byte between them, which is not UTF-8.
func Pair(first, second string) string { return first + "\xff" + second }

// Unpair undoes [Pair].
func Unpair(pair string) (first, second string) {
	first, second, _ = strings.Cut(pair, "\xff")
	return first, second
}

// Total adds up a measure's values.
func (m *Metrics) Total(measure Measure) (sum float64) {
	for _, value := range m[measure] {
		sum += value
	}
	return sum
}

// Since gives what has grown since an earlier reading, and by how much, in some of the measures.
func (m *Metrics) Since(earlier *Metrics, wanted ...Measure) *Metrics {
	growth := new(Metrics)
	for _, measure := range wanted {
		for name, value := range m[measure] {
			if before := earlier[measure][name]; value > before {
				growth.add(measure, name, value-before)
			}
		}
	}
	return growth
}

func (m *Metrics) add(measure Measure, name string, value float64) {
	if m[measure] == nil {
		m[measure] = map[string]float64{}
	}
	m[measure][name] += value
}

// A sample is one line of the node's metrics.
type sample struct {
	*Metrics
	workload, reducer, table, columns string
	failed                            bool
	value                             float64
}

func whole(m Measure) func(*sample)     { return func(s *sample) { s.add(m, "", s.value) } }
func byReducer(m Measure) func(*sample) { return func(s *sample) { s.add(m, s.reducer, s.value) } }
func byTable(m Measure) func(*sample)   { return func(s *sample) { s.add(m, s.table, s.value) } }

func ofSubscriptions(m Measure) func(*sample) {
	return func(s *sample) {
		if s.workload == "Subscribe" {
			s.add(m, "", s.value)
		}
	}
}

func byColumns(m Measure) func(*sample) {
	return func(s *sample) {
		if s.columns != "" {
			s.add(m, Pair(s.table, s.columns), s.value)
		}
	}
}

var deletions = map[string]Measure{"Internal": DeletedByNode, "Reducer": DeletedByReducer, "Sql": DeletedBySQL}

// families says what is read, by the metric's name without its "spacetime_".
var families = map[string]func(*sample){
	"module_host_init_attempts_total":        whole(OpenAttempts),
	"module_host_init_failures_total":        whole(OpenFailures),
	"worker_instance_operation_queue_length": whole(Waiting),
	"worker_v8_request_queue_length":         whole(ScriptWaiting),
	"total_outgoing_queue_length":            whole(Outgoing),
	"worker_connected_clients":               whole(Clients),
	"worker_wasm_memory_bytes":               whole(WasmMemory),
	"worker_v8_total_heap_size_bytes":        whole(ScriptMemory),
	"num_rows_scanned_total":                 ofSubscriptions(SubscribedRows),
	"num_bytes_sent_to_clients_total":        ofSubscriptions(SubscribedBytes),
	"txn_cpu_time_sec_sum":                   byReducer(Busy),
	"reducer_plus_query_duration_sec_count":  byReducer(Finished),
	"reducer_wait_time_sec_count":            byReducer(Started),
	"reducer_wait_time_sec_sum":              byReducer(Waited),
	"scheduled_function_delay_seconds_count": byReducer(Scheduled),
	"data_size_table_num_rows":               byTable(listedRows),
	"table_size_bytes":                       byTable(TableBytes),
	"subscription_rows_examined_count":       byColumns(Scans),
	"subscription_rows_examined_sum":         byColumns(ScannedRows),

	"data_size_blob_store_num_blobs": func(s *sample) { s.add(Hosted, "", 1) }, // the node removes it on closing
	"num_txns_total": func(s *sample) {
		if s.add(Transactions, "", s.value); s.workload == "Reducer" {
			if s.add(Calls, s.reducer, s.value); s.failed {
				s.add(Failures, s.reducer, s.value)
			}
		} else if s.workload == "Subscribe" {
			s.add(Subscriptions, "", s.value)
		}
	},
	"num_table_rows": func(s *sample) {
		// A publish that clears the data may give a table a new id, and leaves the old id's figure behind.
		other, isTwice := s.Metrics[Rows][s.table]
		if listed := s.Metrics[listedRows][s.table]; !isTwice || math.Abs(s.value-listed) < math.Abs(other-listed) {
			s.add(Rows, s.table, s.value-other)
		}
	},
	"num_rows_inserted_total": func(s *sample) {
		if s.value > 0 && s.reducer != "" {
			s.add(Inserted, Pair(s.table, s.reducer), s.value)
		}
	},
	"num_rows_deleted_total": func(s *sample) {
		if measure, isKnown := deletions[s.workload]; isKnown && s.value > 0 {
			s.add(measure, s.table, s.value)
		}
	},
}
