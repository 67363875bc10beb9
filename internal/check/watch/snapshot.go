package watch

import (
	"strings"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/patterns"
)

// snapshotExists begins the slugs of the one warning that a database logs when its commitlog is gone.
const snapshotExists = "snapshot-exists-commitlog-may-be-gone"

// repeatsOwnSnapshot reports whether a new database has only tried to write its first snapshot twice. It does so
// if its first commit fills a segment, and then logs the same as one that meets the snapshot of its former life.
// Sound files cannot tell the two apart, since the module's log may have gone with the commitlog.
func (w *Witness) repeatsOwnSnapshot(e *annotator.Event) bool {
	if !strings.HasPrefix(e.Slug, snapshotExists) || e.Database == "" {
		return false
	}
	log, position := w.dir.Log(), int64(0)
	if e.Channel == annotator.NodeLog {
		log, position = e.Source.Path, e.Source.Offset
	}
	return node.TookFirstSnapshot(log, position, e.Database, e.Time)
}

func excuseSnapshot(e *annotator.Event) {
	e.Evidence = &annotator.Evidence{
		State: annotator.Absent, Detail: "The node had just written this snapshot itself, and the files show no loss.",
	}
	e.Severity, e.Group = patterns.Info, annotator.GroupOf("disproved", e.Group)
	e.Title, e.Cause, e.Upgrade = "A new database tried to write its first snapshot twice", "", ""
	e.Fix = "Nothing needs doing. This happens when the module is larger than `max-segment-size`."
}
