// Package annotator turns the bytes of SpacetimeDB's logs into events that name
// each error and its fix.
//
// Start with [New], which compiles a catalog of records into a [Pipeline], and
// [Pipeline.Run], which carries logs from sources to a sink. Package sources has
// sources for files, pipes and the journal, and package sinks has the outputs.
// An [Event] is what a sink receives, and [Options] select which entries become one.
//
// To read logs from somewhere else, implement [Source]: open a [Stream] for each
// log with [Intake.Open], and write its bytes to it. Say in [StreamInfo] which
// node wrote the log and on which [Channel], if you know. Clients can put any
// text into a node's messages, and the channel keeps such text from passing for
// a crash.
//
// The same bytes give the same events in the same order, whatever the size of
// the writes and the number of workers. Memory is bounded, so a slow sink holds
// the sources back. A source that saves its position takes [Stream.Safe], calls
// [Intake.Sync], and saves only then; that way a crash repeats events but loses none.
package annotator
