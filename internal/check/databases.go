package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
)

// An assessment is the check of one replica.
type assessment struct {
	*replica
	result
	// beingPublished is set if there is nothing to judge yet.
	beingPublished bool
	// setUps are the times at which the module's log says that the node set the database up from nothing.
	setUps []time.Time
}

func (v *assessment) find(slug, path, format string, args ...any) *Finding {
	return v.found.find(v.database, slug, path, format, args...)
}

// doubt is for a finding that rests on the content of transactions, or on when the node takes snapshots.
func (v *assessment) doubt(f *Finding) {
	if v.standing() == laterRelease {
		f.doubtful, v.row.doubtful = true, true
		v.found.skip(Undecided, v.database.Identity,
			"The finding about %s holds for %s, but may not hold for this release.", v.database.Label(), newestRelease)
	}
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

// publishTime is how long a new database may take to get its first transaction.
const publishTime = 2 * time.Minute

// A result is what is kept of an assessment.
type result struct {
	row   Database
	found Observation
	// appeared is set for a database that was published between two observations, until it has opened.
	appeared time.Time
}

// checkDatabases brings the results up to date.
func (c *round) checkDatabases(databases []controldb.Database, scope Scope) {
	earlier := c.results
	c.results = make(map[string]*result, len(databases))
	var due []controldb.Database
	for _, d := range databases {
		kept := earlier[d.Identity]
		isNew := kept == nil || kept.row.Replica != d.Replica
		if isNew {
			kept = new(result)
		}
		if c.status.State == node.Stopped {
			kept.appeared = time.Time{}
		} else if isNew && earlier != nil {
			kept.appeared = c.now
		}
		if c.results[d.Identity] = kept; isNew || scope.Replicas[d.Identity] || scope.Verify[d.Identity] {
			due = append(due, d)
		}
	}
	if due == nil {
		return
	}
	_ = c.chooseRules() // the host's part tells of an error
	if c.Deep && c.Progress != nil {
		var total int64
		for _, d := range due {
			total += c.usage[d.Replica].CommitlogBytes + c.usage[d.Replica].SnapshotBytes
		}
		defer c.Progress(func() (int64, int64) { return c.bytesRead.Load(), total })()
	}
	for _, v := range c.assess(due) {
		c.keep(v, c.results[v.database.Identity])
	}
	c.verify(slices.DeleteFunc(due, func(d controldb.Database) bool { return !scope.Verify[d.Identity] }))
}

func (c *round) assess(databases []controldb.Database) []*assessment {
	all := make([]*assessment, len(databases))
	inParallel(len(databases), func(i int) { all[i] = c.listReplica(databases[i]).judge() })
	// On a live node, a write can pass for damage. So a replica with trouble is judged again if its files change.
	troubled := func(v *assessment) bool { return len(v.found.Findings)+len(v.failures) > 0 }
	if c.presence.State == node.Stopped || !slices.ContainsFunc(all, troubled) {
		return all
	}
	c.sleep(settling)
	c.presence = c.dir.Presence()
	inParallel(len(databases), func(i int) {
		if !troubled(all[i]) {
			return
		}
		again := c.listReplica(databases[i])
		if opened := again.writing && !all[i].writing; opened || !again.sameFiles(all[i].replica) {
			again.writing = true
			all[i] = again.judge()
		}
	})
	return all
}

func (c *round) keep(v *assessment, to *result) {
	identity := v.database.Identity
	if v.row.NextStart == Starts || c.inMemory() || c.now.Sub(to.appeared) > publishTime {
		to.appeared = time.Time{}
	}
	to.row, to.found = v.row, Observation{}
	if v.beingPublished || !to.appeared.IsZero() {
		to.row.NextStart = Unknown
		to.found.skip(BeingPublished, identity, "%s is being published just now.", v.database.Label())
		return
	}
	for _, err := range v.failures {
		to.found.unreadable(identity, err)
	}
	to.found.add(&v.found)
	if !v.row.Created.IsZero() {
		c.Created[v.row.Key()] = v.row.Created
	}
}

// verifyTime bounds the deep check that holds a log's claim against the files.
const verifyTime = 3 * time.Second

// verify reads the databases' files in full. It adds no finding, since the next check would not find it again.
func (c *round) verify(databases []controldb.Database) {
	ctx, cancel := context.WithTimeout(c.ctx, verifyTime)
	defer cancel()
	isAboutRows := func(f Finding) bool { return f.Slug != ProgramDamaged && f.Slug != WriteDenied }
	deep := *c
	deep.ctx, deep.Checker = ctx, new(*c.Checker)
	deep.Deep, deep.NoRecoveries = true, true
	inParallel(len(databases), func(i int) {
		row := &c.results[databases[i].Identity].row
		row.Launches = c.history().Launches[[2]string{row.Identity, row.Replica}]
		if row.Verified = c.now; row.NextStart == Starts {
			v := deep.listReplica(databases[i]).judge()
			row.Sound = ctx.Err() == nil && len(v.failures) == 0 && !slices.ContainsFunc(v.found.Findings, isAboutRows)
		}
	})
}

// usesDeletedFile reports whether the node writes to a deleted file of a database, or with "" of the control database.
// Other findings about that would say to stop the node, which loses the file.
func (c *round) usesDeletedFile(identity string) bool { return c.live.has(identity, DeletedFileInUse) }

func (r *replica) judge() *assessment {
	d := r.database
	v := &assessment{replica: r}
	v.row = Database{Identity: d.Identity, Replica: d.Replica, NextStart: Unknown, Use: r.use}
	if d.Replica == "" {
		v.judgeWithoutReplica()
		return v
	}
	v.row.Path = string(r.path)
	if r.inMemory() {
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
	// Another number in a header is damage only if the node is sure to write the known format.
	formatIsSure := r.standing() == knownRelease && r.logFormat == commitlog.Format
	for _, g := range r.recent(r.segments) {
		if !formatIsSure && r.probe(g).header == commitlog.OtherFormat {
			r.fail(&fs.PathError{Op: "read", Path: g.Path, Err: errUnknownFormat})
		}
	}
	if len(r.failures) > 0 && !s.obstacle.barsAccess() {
		return v
	}
	v.record(s)
	v.readSetUps()
	v.judgeStart(s)
	if !s.obstacle.barsAccess() {
		v.judgeHistory(s)
		v.judgeSpares(s)
	}
	return v
}

// judgeWithoutReplica allows for a publish, which writes the two records one after the other.
func (v *assessment) judgeWithoutReplica() {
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
	v.find("check-database-without-replica", v.dir.ControlDB(),
		"The control database knows it, but gives it no replica.")
}

// isBeingMade reports whether a live node has just begun this log, and not yet written to it.
func (r *replica) isBeingMade() bool {
	if r.use == Closed || len(r.segments) != 1 {
		return false
	}
	only := r.segments[0]
	return only.First == 0 && only.Size <= commitlog.HeaderSize && r.now.Sub(only.Modified) < time.Minute &&
		!slices.ContainsFunc(r.snapshots, func(s *storedSnapshot) bool { return s.Transaction > r.setUpTransaction() })
}

// scanAll comes before the prediction, which then needs no second reading.
// A segment that cannot be read is met again where it matters.
func (r *replica) scanAll() {
	for _, s := range r.segments {
		failures := len(r.failures)
		if r.isDeep(s.Path) {
			r.runs(s, s.beginning())
		}
		if len(r.failures) > failures {
			s.scan, r.failures = commitlog.Scan{}, r.failures[:failures]
		}
	}
}

func (v *assessment) record(s *start) {
	v.row.LastWrite = cmp.Or(survivorsIn(s.tail.runs).until, s.keptTime)
	if len(v.snapshots) > 0 && v.snapshots[0].Transaction == 0 {
		v.row.FirstSnapshot = v.snapshots[0].Written()
	}
	switch {
	case v.standing() == unknownRelease:
	case v.database.Forgotten:
		v.row.NextStart = Refuses
	case s.outcome == Starts:
		v.row.NextStart, v.row.LastTransaction, v.row.LastTime = Starts, new(s.kept-1), s.keptTime
		v.row.FirstTransaction = s.segments[0].First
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
