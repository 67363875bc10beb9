package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// RestoreOptions say what to restore, and where.
type RestoreOptions struct {
	// From is a folder of backups, one backup, or a data directory.
	From, To string
	// DataDir is the node's. By default it is the one that From is, or was copied from.
	DataDir node.Dir
	// Database, if set, is the only one to cut and to put in place. Replica, if set, is an earlier one of its replicas.
	Database, Replica string
	Until             Until
	Progress          check.Progress
}

// A UsageError lies in the options.
type UsageError struct{ error }

func usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// A restore is one run of [Restore].
type restore struct {
	RestoreOptions
	Result
	*copier
	backup *check.Backup // or nil
	// older are the sound backups before it, if it was chosen from among several.
	older []*check.Backup
	// chosen is the one database that is meant, or nil for the whole node.
	chosen *controldb.Database
	// edits has the notes on what was changed in the copy.
	edits Result
}

// Restore writes a new data directory, with the lines that put it, or one database, in the node's place.
func Restore(ctx context.Context, o RestoreOptions) (_ *Result, err error) {
	r := &restore{RestoreOptions: o}
	r.From, r.To = paths.Real(o.From), paths.Real(o.To)
	from, err := r.findSource()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.choose(from), r.checkTarget(from)); err != nil {
		return nil, err
	}
	work, isNew := filepath.Join(r.To, unfinished), !paths.Exists(r.To)
	if err := cmp.Or(os.RemoveAll(work), os.MkdirAll(filepath.Dir(r.To), 0o755), os.MkdirAll(work, 0o700)); err != nil {
		return nil, err
	}
	defer func() {
		if _ = os.RemoveAll(work); err != nil && isNew {
			_ = os.Remove(r.To) // only if it is empty
		}
	}()
	r.copier = newCopier(ctx, from, work, r.DataDir)
	j := job{copier: r.copier, to: node.Dir(work).Below(), progress: o.Progress}
	j.edit = func() ([]string, error) { return r.edit(j.to) }
	if r.Copy, err = j.run(); err != nil {
		return nil, err
	}
	if err := moveContents(j.to, r.To); err != nil {
		return nil, err
	}
	r.note("%s is now a data directory, copied from %s.", r.To, from)
	r.describe(node.Dir(r.To))
	for _, b := range r.older {
		if r.noteLack(ctx, r.backup, b) {
			break
		}
	}
	r.Notes = append(r.Notes, r.edits.Notes...)
	return &r.Result, r.offerPlacing()
}

// findSource also settles the node's data directory.
func (r *restore) findSource() (dir node.Dir, err error) {
	dir = node.Dir(r.From)
	if _, err := os.Stat(r.From); err != nil {
		return "", err
	}
	folder := r.From
	if _, err := time.Parse(check.BackupName, filepath.Base(filepath.Dir(folder))); err == nil && dir.Used() == nil {
		folder = filepath.Dir(folder) // it is a backup's data directory
	}
	if r.backup, err = check.ReadBackup(folder); err == nil && paths.Exists(r.backup.Data().PIDFile()) {
		dir, r.backup, err = r.backup.Data(), nil, fs.ErrNotExist // a node has been started on it
	}
	switch {
	case err == nil:
	case !errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%w. Without that file, its data folder can still be restored", err)
	case dir.Used() == nil:
		r.DataDir = cmp.Or(r.DataDir, dir)
		return dir, nil
	default:
		if err = r.findNewestSound(); err != nil {
			return "", err
		}
	}
	r.DataDir = cmp.Or(r.DataDir, node.Dir(r.backup.DataDir))
	return r.backup.Data(), r.backup.Data().Used()
}

// findNewestSound refuses to guess between two nodes, or past a backup that cannot be read.
func (r *restore) findNewestSound() error {
	var unsound []string
	for b, err := range check.BackupsIn(r.From) {
		switch {
		case err != nil && r.backup == nil:
			return fmt.Errorf("%w. Name one backup in %s", err, r.From)
		case err != nil:
		case r.backup != nil && b.DataDir != r.backup.DataDir:
			return fmt.Errorf("%s has backups of both %s and %s. Name one backup in it", r.From, r.backup.DataDir, b.DataDir)
		case r.backup == nil && (!b.Sound || len(b.Databases) == 0):
			unsound = append(unsound, filepath.Base(b.Path))
		case r.backup == nil:
			r.backup = b
		case b.Sound:
			r.older = append(r.older, b)
		}
	}
	switch {
	case r.backup == nil && unsound == nil:
		return node.Dir(r.From).Require(", and holds no backup")
	case r.backup == nil:
		return fmt.Errorf("%s has no sound backup of a database. To get a damaged or empty one, name it: %s", r.From, text.List(unsound))
	case unsound != nil:
		r.note("Newer backups are passed over, since they are damaged or empty: %s.", text.List(unsound))
	}
	return nil
}

func (r *restore) checkTarget(from node.Dir) error {
	entries, err := os.ReadDir(r.To)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != unfinished && e.Name() != "lost+found" }):
		return fmt.Errorf("%s is not empty. Give a new folder: the lines that follow put it in the node's place", r.To)
	case paths.Within(r.To, string(from)), r.backup != nil && (paths.Within(r.To, r.From) || paths.Within(r.To, r.backup.Path)),
		paths.Within(r.To, string(r.DataDir)) && r.To != paths.Real(string(r.DataDir)):
		return fmt.Errorf("%s lies in the backups or in the node's data directory. Give a folder of its own", r.To)
	}
	return nil
}

// choose settles which database is meant, before anything is copied.
func (r *restore) choose(from node.Dir) error {
	if r.Database+r.Replica == "" && r.Until == (Until{}) {
		return nil
	}
	control, err := controldb.Read(from.ControlDB())
	if err != nil {
		return fmt.Errorf("it is not known which databases there are: %w", err)
	}
	wanted, owner := r.Database, ""
	if r.Replica != "" {
		if ids, _ := from.ReplicaIDs(); !slices.Contains(ids, r.Replica) {
			return usagef("--replica %s: the replicas are %s", r.Replica, text.List(ids))
		}
		owner = check.IdentityOf(from.Replica(r.Replica))
		wanted = cmp.Or(wanted, owner)
	}
	switch {
	case wanted != "":
	case len(control.Databases) == 1:
		wanted = control.Databases[0].Identity
	case r.Until.Time.IsZero() || r.Replica != "":
		return usagef("give --database too: transactions and replicas are each of one database")
	default:
		return nil
	}
	identities, err := node.Resolve(wanted, control.Databases)
	switch {
	case err != nil && r.Database == "":
		return fmt.Errorf("replica %s is of the database %s, which has been deleted. "+
			"Publish to that identity as its owner, and run this again", r.Replica, owner)
	case err != nil:
		return usagef("--database %s: %w", r.Database, err)
	case owner != "" && owner != identities[0]:
		return usagef("replica %s is of the database %s, and not of %s", r.Replica, owner, r.Database)
	}
	r.chosen = &control.Databases[slices.IndexFunc(control.Databases, func(d controldb.Database) bool { return d.Identity == identities[0] })]
	if r.chosen.Replica == "" {
		return fmt.Errorf("the control database gives %s no replica", r.chosen.Label())
	}
	return nil
}

// edit changes the copy as the options say.
func (r *restore) edit(dir node.Dir) (identities []string, _ error) {
	r.edits = Result{}              // there may have been an earlier attempt
	databases, _ := dir.Databases() // the check tells of an error
	if d := r.chosen; d != nil {
		databases, identities = map[string]controldb.Database{d.Replica: *d}, []string{d.Identity}
	}
	if d := r.chosen; r.Replica != "" && r.Replica != d.Replica {
		// The two change places, so that neither is lost.
		earlier, present := string(dir.Replica(r.Replica)), string(dir.Replica(d.Replica))
		if err := cmp.Or(os.MkdirAll(present, 0o700), os.Rename(present, present+".new"), os.Rename(earlier, present),
			os.Rename(present+".new", earlier)); err != nil {
			return nil, err
		}
		r.edits.note("%s has the rows and the module of replica %s again. What was written to replica %s since is given up.",
			d.Label(), r.Replica, d.Replica)
	}
	for _, id := range slices.Sorted(maps.Keys(databases)) {
		if err := r.cut(dir.Replica(id), databases[id].Label()); err != nil {
			return nil, fmt.Errorf("%s: %w", databases[id].Label(), err)
		}
	}
	return identities, nil
}

// moveContents goes entry by entry, since the folder may be a mount point. Replicas come before the control database.
func moveContents(from node.Dir, to string) error {
	info, err := os.Stat(string(from))
	entries, listErr := os.ReadDir(string(from))
	if err := cmp.Or(err, listErr); err != nil {
		return err
	}
	for _, entry := range slices.Backward(entries) {
		if err := os.Rename(filepath.Join(string(from), entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	keepAttributes(to, info)
	return syncTree(to)
}
