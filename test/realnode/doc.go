// Package realnode tries "sidenote follow" beside a real SpacetimeDB node. It
// provokes faults on loopback and checks the events that come out.
//
// The trial is skipped unless SIDENOTE_NODE is the path of an installed
// spacetimedb-standalone. It is written for 2.8.3:
//
//	SIDENOTE_NODE=/path/to/spacetimedb-standalone go test -count=1 ./test/realnode
//
// TestFixes follows the catalog's advice for faults that it provokes, and counts the
// rows that are left. Some of its fixes run on 1.2.0, and some need SIDENOTE_NODE_CLI
// to be the path of the spacetime command. With -update it records the first steps
// that pass in patterns/builtin/tried.jsonl. The tests named TestBackup try
// "sidenote backup" and "sidenote restore".
//
// The tests named TestCheck hold "sidenote check" against what the node does with
// damaged files, and run on 1.2.0 too. SIDENOTE_NODE_FAULTS is the number of
// random faults (default 30), and SIDENOTE_NODE_SEED chooses them.
//
// It builds the Rust module in module/, which takes cargo and the
// wasm32-unknown-unknown target, unless SIDENOTE_NODE_MODULE is the path of
// that module already built. With -artifacts, go test keeps the node's data
// directory, its stderr and the events.
package realnode
