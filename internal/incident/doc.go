// Package incident turns events into problems. It counts an entry that two logs
// hold once, ties together the entries that tell of one failure, groups repeats,
// and keeps the node's timeline.
//
// A [History] does this for saved logs, and gives a [Summary].
package incident
