package sinks

import "sidenote/annotator"

// JournalRecordOf gives what a [Journal] holds of an event while it waits for journald.
func JournalRecordOf(e *annotator.Event) any { return journalRecordOf(e) }
