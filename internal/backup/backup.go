// Package backup copies data directories, and checks each copy. It never writes to the directory that it copies:
// what would change a node is given as a [check.Script]. Start with [Make] or [Restore].
package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/internal/statefile"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// unfinished is the name of a copy until it is whole, synced and checked. The next run removes what a kill leaves.
const unfinished = ".unfinished"

// A Result is what a backup or a restore has to tell.
type Result struct {
	// Copy is the check of the new data directory.
	Copy *check.Observation
	// Notes are sentences for the user, and Commands the lines that the user may run next.
	Notes, Commands []string
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// mayBeSound reports whether all of the copy could be checked, and it has no critical finding.
func (r *Result) mayBeSound() bool { return r.Copy.Severity < patterns.Critical && !r.Copy.Incomplete }

// IsSound also rules out a copy of which only a start would show whether it opens.
func (r *Result) IsSound() bool { return r.mayBeSound() && !r.Copy.HasUntriedBlanks() }

// Options say what to back up, and where.
type Options struct {
	DataDir node.Dir
	Dest    string
	// Keys, if set, is the folder of the signing keys.
	Keys string
	// Keep is the number of sound backups to keep. With 0, none is removed.
	Keep     int
	Prune    bool
	Progress check.Progress
}

// Make adds a backup to a folder. If it fails before it has a result, the folder is as it was.
func Make(ctx context.Context, o Options) (*Result, error) {
	o.DataDir, o.Dest = node.Dir(paths.Real(string(o.DataDir))), paths.Real(o.Dest)
	if paths.Within(o.Dest, string(o.DataDir)) || paths.Within(string(o.DataDir), o.Dest) {
		return nil, fmt.Errorf("%s and the data directory lie one in the other: give a folder of its own", o.Dest)
	}
	if err := os.MkdirAll(o.Dest, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(o.Dest, ".lock"))
	if isFree, err := lock.TryLock(); !isFree {
		return nil, cmp.Or(err, fmt.Errorf("another backup into %s is under way", o.Dest))
	}
	defer func() { _ = lock.Close() }() // the lock ends with the process anyway
	work := filepath.Join(o.Dest, unfinished)
	if err := os.RemoveAll(work); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }() // the next run tells if it cannot be removed

	b := &check.Backup{Path: filepath.Join(work, "new"), Version: check.BackupVersion, DataDir: string(o.DataDir)}
	for b.Time = time.Now().UTC(); paths.Exists(filepath.Join(o.Dest, b.Time.Format(check.BackupName))); b.Time = time.Now().UTC() {
		time.Sleep(time.Second / 10)
	}
	r := new(Result)
	earlier, last := o.earlier()
	if err := r.fill(ctx, b, o, earlier); err != nil {
		return nil, err
	}
	if err := syncTree(o.Dest); err != nil { // its name must last before an older backup goes
		return r, err
	}
	if last != nil && b.Sound {
		r.noteLack(ctx, b, last)
	}
	if o.Keep > 0 && b.Sound {
		if err := r.rotate(ctx, b, earlier, o.Keep, filepath.Join(work, "old")); err != nil {
			return r, err
		}
	}
	if o.Prune {
		return r, r.prune(ctx, b, o)
	}
	return r, nil
}

// earlier gives this node's backups, newest first, and the last sound one of its path, which a wiped node is not.
func (o *Options) earlier() (own []*check.Backup, last *check.Backup) {
	databases, _ := o.DataDir.Databases() // without them, it is copied anew and nothing is removed
	for b, err := range check.BackupsIn(o.Dest) {
		if err == nil && b.Sound && b.DataDir == string(o.DataDir) {
			last = cmp.Or(last, b)
		}
		if err == nil && b.IsOf(o.DataDir, slices.Collect(maps.Values(databases))) {
			own = append(own, b)
		}
	}
	return own, last
}

func (r *Result) noteLack(ctx context.Context, b, older *check.Backup) (isLacking bool) {
	what := lacks(ctx, b, older)
	if what != "" {
		r.note("It LACKS what %s has: %s.", older.Path, what)
	}
	return what != ""
}

// fill makes the backup, and gives it its name.
func (r *Result) fill(ctx context.Context, b *check.Backup, o Options, earlier []*check.Backup) (err error) {
	if err := os.MkdirAll(filepath.Dir(b.KeyFiles().Private), 0o700); err != nil {
		return err
	}
	c := newCopier(ctx, o.DataDir, b.Path, o.DataDir)
	keysErr := c.copyKeys(b, o.Keys, earlier)
	if keysErr != nil && o.Keys != "" {
		return fmt.Errorf("--keys: %w", keysErr)
	}
	job := job{copier: c, to: b.Data(), earlier: earlier, progress: o.Progress, trustsEarlier: !o.Prune}
	if r.Copy, err = job.run(); err != nil {
		return err
	}
	for _, f := range r.Copy.Findings {
		if f.Severity > patterns.Info {
			b.Findings = append(b.Findings, text.Join(" ", f.Slug, f.Database))
		}
		// As on the node, this is critical until the run that emptied the database ends.
		if f.Slug == check.WasEmptied && c.isLive && f.LostUntil.After(paths.Modified(o.DataDir.PIDFile())) {
			r.Copy.Severity = patterns.Critical
		}
	}
	b.NodeVersion, b.Sound = r.Copy.Node.Version, r.IsSound()
	for _, d := range r.Copy.Databases {
		b.Databases = append(b.Databases, check.BackedUp{
			Name: d.Name, Identity: d.Identity, FirstTransaction: d.FirstTransaction, LastTransaction: d.LastTransaction,
		})
	}
	manifest, _ := json.MarshalIndent(b, "", "  ") // plain data cannot fail
	work, name := b.Path, filepath.Join(o.Dest, b.Time.Format(check.BackupName))
	if err := (&statefile.File{Path: b.Manifest()}).Replace(append(manifest, '\n')); err != nil {
		return err
	}
	if err := os.Rename(work, name); err != nil {
		return err
	}
	b.Path = name
	verdict := "sound"
	if !b.Sound {
		verdict = "NOT sound, and is marked so"
	}
	r.note("The backup %s is %s. %s of it is new.", name, verdict, text.Bytes(c.written.Load()))
	if r.describe(b.Data()); keysErr != nil {
		r.note("The signing keys are NOT in it: %v. Without them, a restored node refuses every token that it issued. "+
			"Give their folder with --keys.", keysErr)
	}
	return nil
}

// describe says what the copy holds.
func (r *Result) describe(dir node.Dir) {
	shown, more := text.FirstOf(r.Copy.Databases, 20)
	for _, d := range shown {
		if d.LastTransaction != nil {
			r.note("  %s: all up to transaction %d%s", d.Label(), *d.LastTransaction, text.Labelled(", last called at ", clock(d.LastTime)))
		}
	}
	if more != "" {
		r.note("  %s", more)
	}
	hasTrouble := r.Copy.Incomplete
	for _, f := range r.Copy.Findings {
		if f.Severity > patterns.Info {
			r.note("  %s: %s [%s]", f.Severity, text.Join(": ", f.Label(), f.Title), f.Slug)
			hasTrouble = true
		}
	}
	if hasTrouble {
		r.note("`sidenote check --deep %s` says what is wrong, or could not be checked.", text.ShellWord(string(dir)))
	}
}

func clock(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format("2006-01-02 15:04:05.000 UTC")
}

// copyKeys copies both keys or neither.
func (c *copier) copyKeys(b *check.Backup, folder string, earlier []*check.Backup) error {
	config, _ := node.ReadTOML(c.from.Config()) // the check of the copy tells of an error
	keys, isKnown := c.from.Keys(c.from.Presence().Process, config)
	switch last := slices.IndexFunc(earlier, func(b *check.Backup) bool { return b.Keys != node.KeyPair{} }); {
	case folder != "":
		keys = node.KeysIn(paths.Absolute(folder))
	case isKnown:
	case last >= 0: // a stopped node has no command line to say it
		keys = earlier[last].Keys
	default:
		return errors.New("nothing here says where they are")
	}
	for from, to := range map[string]string{keys.Private: b.KeyFiles().Private, keys.Public: b.KeyFiles().Public} {
		_, err := c.entry(from, to, nil, 0)
		_, missing := os.Stat(from)
		if err := cmp.Or(err, missing, os.Chmod(to, 0o600)); err != nil {
			return errors.Join(err, os.RemoveAll(filepath.Dir(to)))
		}
	}
	b.Keys = keys
	return nil
}
