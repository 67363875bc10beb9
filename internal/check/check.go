// Package check turns the facts of a node's files and process into an [Observation]:
// what the next start will do, what is lost already, and how to get it back.
// It opens files for reading only, and takes no lock.
//
// Start with [Run]. A [Checker] observes time after time, and reads again only what it is told to.
package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/patterns"
)

// A Clock tells the time, and lets it pass.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

// SystemClock is the system's clock.
type SystemClock struct{}

// Now implements [Clock].
func (SystemClock) Now() time.Time { return time.Now() }

// After implements [Clock].
func (SystemClock) After(wait time.Duration) <-chan time.Time { return time.After(wait) }

// A Progress shows how far some work is, until stop is called.
type Progress func(position func() (done, total int64)) (stop func())

// Options say what to check. The zero value reads what the next start would read.
type Options struct {
	// Catalog may override the built-in advice.
	Catalog *patterns.Catalog
	// Databases, if there are any, are the identities of the only ones to check.
	Databases []string
	// Names gives names to identities, before those that the node has.
	Names map[string]string
	// Deep verifies every segment, snapshot and first module.
	Deep bool
	// Checked has the paths of the segments and snapshots that an earlier deep check has read, and this one need not.
	Checked map[string]bool
	// IsCopy leaves out what belongs to the machine and not to the files: the disk and the signing keys.
	IsCopy bool
	// BackupDir, if set, is where the node's backups are.
	BackupDir string
	// NoRecoveries saves the work of finding recoveries, which reads a damaged segment several times.
	NoRecoveries bool
	// Created has when each database was first seen to be set up, by [Database.Key].
	// If its whole replica was removed since, no file shows that.
	Created map[string]time.Time
	// Stopped has why schedules have stopped, by identity and reducer. After a restart, the node no longer shows that.
	Stopped map[[2]string]string
	// Progress, if set, is shown while a deep check reads the replicas.
	Progress Progress
	// Clock is by default the system's.
	Clock Clock
}

// A Scope says which parts of the node to read again. What has not been read yet is always read.
type Scope struct {
	// Host is the control database, the disk and all else that the whole node depends on.
	Host bool
	// Live is the node's process, its metrics and its backups.
	Live bool
	// Replicas and Verify have identities. The files of the latter are also read in full: see [Database.Verified].
	Replicas, Verify map[string]bool
	// LogsOnly leaves out all but the disk, for a folder that holds no more than a node's logs.
	LogsOnly bool
}

// A Checker keeps what it last found in each part of a node. It is for one goroutine.
type Checker struct {
	Options
	dir       node.Dir
	overrides map[string]*patterns.Record // by slug

	control    *controldb.Contents // empty if it could not be read
	controlErr error
	host, live *Observation
	usage      map[string]Usage     // by replica
	results    map[string]*result   // by identity
	activities map[string]*activity // by identity, or nil until metrics have been read in this run of the node
	metricsRun time.Time
	// lastOpenFailed tells, by identity, how the latest attempt to open a database went, if two readings show that.
	lastOpenFailed map[string]bool
	backupSearch   chan *Observation // while one is under way
}

// NewChecker returns a checker for the data directory at an absolute path.
func NewChecker(dir node.Dir, options Options) *Checker {
	options.Clock = cmp.Or[Clock](options.Clock, SystemClock{})
	options.Created, options.Stopped = maps.Collect(maps.All(options.Created)), maps.Collect(maps.All(options.Stopped))
	overrides := findingsIn(options.Catalog)
	return &Checker{Options: options, dir: dir, overrides: overrides, lastOpenFailed: map[string]bool{}}
}

// Run observes a node once. The monitor's directory is an absolute path.
// An error means that there is no observation: what could not be read is in [Observation.Skipped].
func Run(ctx context.Context, monitor *node.Monitor, options Options) (*Observation, error) {
	return NewChecker(monitor.Dir, options).Observe(ctx, monitor.Status(ctx), Scope{})
}

// A round holds what all parts of one observation share.
type round struct {
	*Checker
	ctx      context.Context
	now      time.Time
	status   node.Status
	presence node.Presence
	// user is the one that the node runs as, and userEvidence says how that is known.
	user         node.User
	userEvidence string
	// release is the one that the next start will have.
	release
	logFormat int64
	bytesRead *atomic.Int64
	history   func() node.History
	// freeMemory gives what the node could still get, or 0.
	freeMemory func() uint64
	isTop      bool
	// part takes what is found.
	part *Observation
}

func (c *Checker) newRound(ctx context.Context, status node.Status) *round {
	return &round{
		Checker: c, ctx: ctx, now: c.Clock.Now(), status: status, presence: status.Presence,
		bytesRead: new(atomic.Int64), history: sync.OnceValue(c.dir.History),
		freeMemory: sync.OnceValue(status.Process.FreeMemory),
	}
}

// Observe reads what the scope names, and takes the rest from the last time.
func (c *Checker) Observe(ctx context.Context, status node.Status, scope Scope) (*Observation, error) {
	r := c.newRound(ctx, status)
	if scope.LogsOnly {
		r.Checker = NewChecker(c.dir, c.Options) // c stays new, so that it reads everything once there is data
		r.control, r.live = &controldb.Contents{}, r.collect(func() {})
		r.host = r.collect(func() { r.checkDisk(nil) })
		r.host.LogsOnly = true
		return r.compose(nil)
	}
	isFirst := c.host == nil
	if !isFirst { // a monitor's later statuses repeat the locks that it read first
		r.presence = c.dir.Presence()
	}
	if scope.Host || isFirst {
		c.controlErr = r.readControlDB()
	}
	databases := r.choose()
	if scope.Live || isFirst {
		c.live = r.collect(func() { r.checkLive(databases) })
	}
	if scope.Host || isFirst {
		c.host = r.collect(func() { r.checkHost(databases) })
	}
	r.checkDatabases(databases, scope)
	return r.compose(databases)
}

// collect gives what one part of the check finds.
func (c *round) collect(check func()) *Observation {
	c.part = &Observation{Node: Node{Version: c.dir.Version(), NextStart: Starts}}
	check()
	return c.part
}

// choose gives the databases that the options ask for, under the names that they give.
func (c *round) choose() (chosen []controldb.Database) {
	for _, d := range c.control.Databases {
		if name := c.Names[d.Identity]; name != "" {
			d.Names = append([]string{name}, d.Names...)
		}
		if len(c.Databases) == 0 || slices.Contains(c.Databases, d.Identity) {
			chosen = append(chosen, d)
		}
	}
	return chosen
}

func (c *round) checkHost(databases []controldb.Database) {
	if err := c.chooseRules(); err != nil {
		c.unreadable(err)
	} else {
		c.part.Node.User = c.user.String()
	}
	switch c.standing() {
	case unknownRelease:
		c.cannotTell("The next start is unknown: the release is %s, and sidenote knows %s to %s. Findings go by %[3]s.",
			cmp.Or(string(c.release), "not recorded"), oldestRelease, newestRelease)
	case laterRelease:
		c.part.Node.JudgedAs = string(newestRelease)
		c.skip("Release %s is judged as %s, the newest release that sidenote knows.", c.release, newestRelease)
	}
	c.checkStartup()
	c.checkControlDB(c.controlErr)
	if !c.IsCopy {
		c.checkDisk(databases)
	}
}

// chooseRules settles the release and the user by which the next start is judged.
func (c *round) chooseRules() (err error) {
	config, _ := node.ReadTOML(c.dir.Config()) // checkStartup tells of an error
	c.release = release(c.live.Node.Version)
	if installed := release(c.dir.InstalledVersion()); installed.valid() {
		c.release = installed
	}
	c.logFormat = c.logFormatIn(config)
	c.user, c.userEvidence, err = c.dir.User(c.presence.Process)
	c.user.Privileged = c.user.Privileged || err != nil
	return err
}

func (c *round) advance(bytes int64) { c.bytesRead.Add(bytes) }

func (c *round) sleep(span time.Duration) {
	select {
	case <-c.ctx.Done():
	case <-c.Clock.After(span):
	}
}

// find adds a finding about the whole node.
func (c *round) find(slug, path, format string, args ...any) *Finding {
	return c.part.find(controldb.Database{}, slug, path, format, args...)
}

// skip lists something that was left out, and does not weaken the answer about the files.
func (c *round) skip(format string, args ...any) { c.part.skip(Unseen, "", format, args...) }

func (c *round) unreadable(err error) { c.part.unreadable("", err) }

// cannotTell gives up the answer about the node's start, unless that is known to fail.
func (c *round) cannotTell(format string, args ...any) {
	if format != "" {
		c.part.skip(Undecided, "", format, args...)
	}
	if c.part.Node.NextStart == Starts {
		c.part.Node.NextStart = Unknown
	}
}
