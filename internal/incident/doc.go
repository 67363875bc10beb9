// Package incident keeps the one account of a node. A [Tracker] takes the logs' events and the node's observations,
// and alone decides what is wrong, how bad it is, and when it is over.
//
// A report asks the tracker for its [Account]. Chat and the terminal each have [Alerts], which give the [Change]
// that brings a reader up to the tracker's state.
package incident
