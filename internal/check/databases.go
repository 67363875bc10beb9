package check

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
)

// A verdict is the result of checking one replica.
type verdict struct {
	*replica
	row      Database
	findings []incident.Finding
	notes    []string
	// beingPublished is set if there is nothing to judge yet.
	beingPublished bool
}

func (v *verdict) find(slug, path, format string, args ...any) *incident.Finding {
	v.findings = append(v.findings, finding(v.database, slug, path, format, args...))
	return &v.findings[len(v.findings)-1]
}

func inParallel(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// settling is longer than a node takes to flush a write.
const settling = 600 * time.Millisecond

func (c *checker) checkDatabases(databases []controldb.Database) {
	verdicts := make([]*verdict, len(databases))
	inParallel(len(databases), func(i int) { verdicts[i] = c.listReplica(databases[i]).judge() })

	// On a live node, a write can pass for damage. So trouble counts only if the files rest, or it is there again.
	troubled := func(v *verdict) bool { return len(v.findings)+len(v.failures) > 0 }
	if c.presence.State != node.Stopped && slices.ContainsFunc(verdicts, troubled) {
		c.sleep(settling)
		c.presence = c.dir.Presence()
		inParallel(len(databases), func(i int) {
			if !troubled(verdicts[i]) {
				return
			}
			again := c.listReplica(databases[i])
			if opened := again.writing && !verdicts[i].writing; opened || !again.sameFiles(verdicts[i].replica) {
				again.writing = true
				verdicts[i] = again.judge()
			}
		})
	}
	deleted := c.deletedFiles()
	for _, v := range verdicts {
		c.report.Databases = append(c.report.Databases, v.row)
		if !deleted[v.database.Identity] {
			c.report.Findings = append(c.report.Findings, v.findings...)
		}
		for _, err := range v.failures {
			c.unreadable(err)
		}
		if v.beingPublished {
			c.skip("%s: %s", label(v.database), BeingPublished)
		}
		for _, note := range v.notes {
			c.skip("%s: %s", label(v.database), note)
		}
		c.report.Incomplete = c.report.Incomplete || v.row.NextStart == Unknown && !v.beingPublished
	}
}

// deletedFiles tells for which databases, or for "" the control database, the node writes to a deleted file.
// Other findings about those would say to stop the node, which loses that file.
func (c *checker) deletedFiles() map[string]bool {
	deleted := map[string]bool{}
	for _, f := range c.report.Findings {
		deleted[f.Database] = deleted[f.Database] || f.Slug == DeletedFileInUse
	}
	return deleted
}

func (r *replica) judge() *verdict {
	d := r.database
	v := &verdict{replica: r}
	v.row = Database{Name: d.Name(), Identity: d.Identity, Replica: d.Replica, NextStart: Unknown}
	if len(d.Names) > 1 {
		v.row.Names = d.Names
	}
	if d.Replica == "" {
		v.judgeWithoutReplica()
		return v
	}
	v.row.Path = string(r.path)
	if process := r.presence.Process; process != nil && process.InMemory() {
		v.row.NextStart = Empty
		return v
	}
	if r.isBeingMade() {
		v.beingPublished = true
		return v
	}
	if r.Deep {
		r.scanAll()
	}
	s := r.predict()
	for _, g := range r.segments {
		if !r.releaseKnown && r.probe(g).header == commitlog.OtherFormat {
			r.fail(&fs.PathError{Op: "read", Path: g.Path, Err: errUnknownFormat})
		}
	}
	if len(r.failures) > 0 && !s.obstacle.kind.barsAccess() {
		return v
	}
	v.record(s)
	v.judgeStart(s)
	if !s.obstacle.kind.barsAccess() {
		v.judgeHistory(s)
		v.judgeSpares(s)
	}
	return v
}

// judgeWithoutReplica allows for a publish, which writes the two records one after the other.
func (v *verdict) judgeWithoutReplica() {
	if v.presence.State != node.Stopped {
		v.sleep(settling)
		databases, _ := v.dir.Databases() // it was readable a moment ago
		for _, database := range databases {
			if database.Identity == v.database.Identity {
				v.beingPublished = true
				return
			}
		}
	}
	v.row.NextStart = Refuses
	v.find(DatabaseNoReplica, v.dir.ControlDB(), "The control database knows it, but gives it no replica.")
}

// isBeingMade reports whether a live node has just begun this log, and not yet written to it.
func (r *replica) isBeingMade() bool {
	if _, known := r.presence.HasOpen(r.path); known && !r.writing || len(r.segments) != 1 {
		return false
	}
	only := r.segments[0]
	return only.First == 0 && only.Size <= commitlog.HeaderSize && time.Since(only.Modified) < time.Minute &&
		!slices.ContainsFunc(r.snapshots, func(s *storedSnapshot) bool { return s.Transaction > 0 })
}

// scanAll comes before the prediction, which then needs no second reading.
// A segment that cannot be read is met again where it matters.
func (r *replica) scanAll() {
	for _, s := range r.segments {
		failures := len(r.failures)
		r.runs(s, s.beginning())
		if len(r.failures) > failures {
			s.scan, r.failures = commitlog.Scan{}, r.failures[:failures]
		}
	}
}

func (v *verdict) record(s *start) {
	switch {
	case !v.releaseKnown:
	case v.database.Forgotten:
		v.row.NextStart = Refuses
	case s.outcome == Starts:
		v.row.NextStart, v.row.LastTransaction, v.row.LastTime = Starts, new(s.kept-1), s.keptTime
	default:
		v.row.NextStart = s.outcome
	}
}

// programProblem says what is wrong with the file of the database's first module, or gives "".
func (r *replica) programProblem(verify bool) string {
	path := r.dir.Program(r.database.Program)
	_, err := os.Stat(path)
	sound := true
	if err == nil && verify {
		sound, err = r.dir.ProgramIsSound(r.database.Program)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "is missing"
	case r.user.Denied(path, node.Read):
		return "may not be read by the node's user"
	case err == nil && !sound:
		return "does not match its hash"
	}
	r.fail(err)
	return ""
}
