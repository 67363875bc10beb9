// Package check turns the facts of a node's files and process into findings:
// what the next start will do, what is lost already, and how to get it back.
// It opens files for reading only, and takes no lock.
//
// [Run] checks everything. [Host], [Replicas] and [Live] are its parts, that a watcher repeats.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/patterns"
)

// Options say what to check. The zero value reads what the next start would read, and probes a running node.
type Options struct {
	// Catalog may override the built-in advice.
	Catalog *patterns.Catalog
	// Database narrows [Run] to one database: a name, an identity, or the start of one.
	Database string
	// Deep verifies every segment, snapshot and first module.
	Deep bool
	// NoRecoveries saves the work of finding recoveries, which reads a damaged segment several times.
	NoRecoveries bool
	// Probe asks at another address than the one on which the node's process listens.
	Probe   *node.Probe
	NoProbe bool
	// OnReading is called before a deep check reads the replicas, with a function that tells how far that is.
	OnReading func(progress func() (read, total int64))
	// Sleep replaces the pauses between two looks at a live node.
	Sleep func(context.Context, time.Duration)
}

// A NoSuchDatabase is the error of an [Options.Database] that names none, or several.
type NoSuchDatabase struct{ error }

// A checker holds what all parts of one check share.
type checker struct {
	Options
	ctx      context.Context
	dir      node.Dir
	now      time.Time
	presence node.Presence
	// user is the one that the node runs as, and userEvidence says how that is known.
	user         node.User
	userEvidence string
	// release is the one whose rules apply. If that is not known, the newest's stand in for them.
	release      release
	releaseKnown bool
	bytesRead    *atomic.Int64

	launches func() map[[2]string][]time.Time
	control  *controldb.Contents // empty if it could not be read
	report   *Report
}

func newChecker(ctx context.Context, dir node.Dir, options Options) (*checker, error) {
	path, err := filepath.Abs(string(dir))
	if err != nil {
		return nil, err
	}
	c := &checker{Options: options, ctx: ctx, dir: node.Dir(path), now: time.Now(), bytesRead: new(atomic.Int64)}
	c.launches = sync.OnceValue(c.dir.Launches)
	c.presence, c.control = c.dir.Presence(), &controldb.Contents{}
	c.report = &Report{
		FormatVersion: FormatVersion, Databases: []Database{}, Findings: []incident.Finding{}, NotChecked: []string{},
		Node: Node{
			DataDir: path, Version: c.dir.Version(), NextStart: Unknown,
			State: c.presence.State, StateEvidence: c.presence.Evidence,
		},
	}
	if c.presence.Process != nil {
		c.report.Node.PID = c.presence.Process.PID
	}
	return c, nil
}

// Run checks the node, its files and its disk. An error means that there is no report:
// what could not be read is in [Report.NotChecked].
func Run(ctx context.Context, dir node.Dir, options Options) (*Report, error) {
	c, err := newChecker(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	c.report.Node.NextStart = Starts
	controlErr := c.readControlDB()
	databases, err := c.choose(controlErr)
	if err != nil {
		return nil, err
	}
	c.checkLive(databases)
	c.chooseRules()
	c.checkStartup()
	c.checkControlDB(controlErr)
	usage := c.checkDisk(databases)
	if c.Deep && c.OnReading != nil {
		var total int64
		for _, database := range databases {
			total += usage[database.Replica].CommitlogBytes + usage[database.Replica].SnapshotBytes
		}
		c.OnReading(func() (int64, int64) { return c.bytesRead.Load(), total })
	}
	c.checkDatabases(databases)
	for i := range c.report.Databases {
		c.report.Databases[i].Usage = usage[c.report.Databases[i].Replica]
	}
	if !c.Deep && len(databases) > 0 {
		c.skip(NotDeep)
	}
	return c.finish()
}

// Host checks only what keeps the whole node from starting, and its disk. It does not use the network.
func Host(ctx context.Context, dir node.Dir, options Options) (*Report, error) {
	c, err := newChecker(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	c.report.Node.NextStart = Starts
	controlErr := c.readControlDB()
	c.chooseRules()
	c.checkStartup()
	c.checkControlDB(controlErr)
	c.checkDisk(c.control.Databases)
	return c.finish()
}

// Replicas checks only the files of these databases, which [node.Dir.Databases] gives. It does not use the network.
func Replicas(ctx context.Context, dir node.Dir, options Options, databases ...controldb.Database) (*Report, error) {
	c, err := newChecker(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	c.chooseRules()
	c.checkDatabases(databases)
	return c.finish()
}

// Live checks only the node's process, and its answers about these databases. It reads no replica.
func Live(ctx context.Context, dir node.Dir, options Options, databases ...controldb.Database) (*Report, error) {
	c, err := newChecker(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	c.checkLive(databases)
	return c.finish()
}

func (c *checker) finish() (*Report, error) {
	if err := cmp.Or(c.ctx.Err(), advise(c.report.Findings, c.Catalog, c.dir)); err != nil {
		return nil, err
	}
	c.report.finish()
	return c.report, nil
}

// choose gives the databases that the options ask for.
func (c *checker) choose(controlErr error) ([]controldb.Database, error) {
	wanted := strings.ToLower(strings.TrimSpace(c.Database))
	if wanted == "" || controlErr != nil {
		return c.control.Databases, nil
	}
	var byIdentity []controldb.Database
	var labels []string
	for _, database := range c.control.Databases {
		if slices.Contains(database.Names, wanted) {
			return []controldb.Database{database}, nil
		}
		if strings.HasPrefix(database.Identity, strings.TrimPrefix(wanted, "0x")) {
			byIdentity = append(byIdentity, database)
		}
		labels = append(labels, label(database))
	}
	switch len(byIdentity) {
	case 0:
		return nil, NoSuchDatabase{fmt.Errorf("no database has this name or identity; the node has %s", list(labels))}
	case 1:
		return byIdentity, nil
	default:
		return nil, NoSuchDatabase{fmt.Errorf("%d identities start like this", len(byIdentity))}
	}
}

// chooseRules settles which release and user the next start will have.
func (c *checker) chooseRules() {
	c.release = release(c.dir.InstalledVersion())
	if !c.release.valid() {
		c.release = release(c.report.Node.Version)
	}
	c.releaseKnown = c.release.known()
	if !c.releaseKnown {
		c.cannotTell(fmt.Sprintf(
			"The next start: the release is %s, and sidenote knows %s to %s. Findings go by %[3]s.",
			cmp.Or(string(c.release), "not recorded"), oldestRelease, newestRelease))
		c.release = newestRelease
	}
	var err error
	c.user, c.userEvidence, err = c.dir.User(c.presence.Process)
	if err != nil {
		c.unreadable(err)
		c.user.Privileged = true
	} else {
		c.report.Node.User = c.user.String()
	}
}

func (c *checker) advance(bytes int64) { c.bytesRead.Add(bytes) }

func (c *checker) sleep(span time.Duration) {
	if c.Sleep != nil {
		c.Sleep(c.ctx, span)
		return
	}
	select {
	case <-c.ctx.Done():
	case <-time.After(span):
	}
}

// find adds a finding about the whole node.
func (c *checker) find(slug, path, format string, args ...any) *incident.Finding {
	c.report.Findings = append(c.report.Findings,
		incident.Finding{Slug: slug, Path: path, Detail: fmt.Sprintf(format, args...)})
	return &c.report.Findings[len(c.report.Findings)-1]
}

func finding(database controldb.Database, slug, path, format string, args ...any) incident.Finding {
	return incident.Finding{
		Slug: slug, Database: database.Identity, DatabaseName: database.Name(), Replica: database.Replica,
		Path: path, Detail: fmt.Sprintf(format, args...),
	}
}

// skip lists something that was left out, and does not weaken the verdict on the files.
func (c *checker) skip(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.report.NotChecked, note) {
		c.report.NotChecked = append(c.report.NotChecked, note)
	}
}

// unreadable lists a file that could not be read.
func (c *checker) unreadable(err error) {
	c.report.Incomplete, c.report.Unreadable = true, true
	if failed, ok := errors.AsType[*fs.PathError](err); !ok {
		c.skip("%v.", err)
	} else if errors.Is(err, fs.ErrPermission) {
		c.skip("%s: %v. Run the check as the node's user, or as root.", filepath.Clean(failed.Path), failed.Err)
	} else {
		c.skip("%s: %v.", filepath.Clean(failed.Path), failed.Err)
	}
}

// cannotTell gives up the verdict on the node's start, unless it is known to fail.
func (c *checker) cannotTell(why string) {
	c.report.Incomplete = true
	if why != "" {
		c.skip("%s", why)
	}
	if c.report.Node.NextStart == Starts {
		c.report.Node.NextStart = Unknown
	}
}
