// Package incident turns events into problems. It counts an entry that two logs
// hold once, ties together the entries that tell of one failure, groups repeats,
// and says whether a problem is ongoing or over.
//
// A [History] does this for saved logs, and gives a [Summary] for the report.
// A [Feed] does it as events arrive, and gives an [Update] at a time for chat
// and the terminal. Both tie entries together by the rules in echoes.go.
package incident
