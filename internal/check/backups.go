package check

import (
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
	"sidenote/internal/statefile"
	"sidenote/internal/statefile/bounded"
)

const (
	// BackupVersion is the format of a [Backup]'s file, and BackupName the layout of the time that names its folder.
	BackupVersion = 1
	BackupName    = "20060102T150405Z"
	// KeptSnapshots are the one that a start uses, and two to spare.
	KeptSnapshots = 3
	// backupPatience bounds the wait for the folder of backups.
	backupPatience = 2 * time.Second
)

// A Backup is a folder with a copy of a data directory, and what its backup.json says of it.
type Backup struct {
	Path    string `json:"-"`
	Version int    `json:"version"`
	// Time is when the copying began.
	Time        time.Time `json:"time"`
	DataDir     string    `json:"data_dir"`
	NodeVersion string    `json:"node_version,omitempty"`
	// Sound is set if all of it could be checked, and had no critical finding and no untried blank commits.
	Sound bool `json:"sound"`
	// Keys is where the signing keys were, if the backup has them.
	Keys      node.KeyPair `json:"keys,omitzero"`
	Databases []BackedUp   `json:"databases,omitempty"`
	// Findings has the slug of each that is a warning or worse, and then its database's identity.
	Findings []string `json:"findings,omitempty"`
}

// BackedUp is a database in a backup. It has no last transaction if it would not open.
type BackedUp struct {
	Name             string  `json:"name,omitempty"`
	Identity         string  `json:"identity"`
	FirstTransaction uint64  `json:"first_transaction"`
	LastTransaction  *uint64 `json:"last_transaction,omitempty"`
}

// Manifest is the path of its backup.json, Data its data directory, and KeyFiles its copies of the keys.
func (b *Backup) Manifest() string       { return filepath.Join(b.Path, "backup.json") }
func (b *Backup) Data() node.Dir         { return node.Dir(b.Path).Below() }
func (b *Backup) KeyFiles() node.KeyPair { return node.KeysIn(filepath.Join(b.Path, "config")) }

// ReadBackup reads what a folder says of itself.
func ReadBackup(path string) (*Backup, error) {
	b := &Backup{Path: path}
	data, err := bounded.ReadFile(b.Manifest(), statefile.MaxSize)
	if err != nil {
		return nil, err
	}
	if err = json.Unmarshal(data, b); b.Version != BackupVersion && (err == nil || b.Version != 0) {
		err = errors.New("this sidenote reads only version 1")
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: b.Manifest(), Err: err}
	}
	return b, nil
}

// BackupsIn gives the backups in a folder, newest first, or the reason why one cannot be read.
func BackupsIn(folder string) iter.Seq2[*Backup, error] {
	return func(yield func(*Backup, error) bool) {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(nil, err)
			return
		}
		for _, entry := range slices.Backward(entries) {
			_, err := time.Parse(BackupName, entry.Name())
			if err == nil && entry.IsDir() && !yield(ReadBackup(filepath.Join(folder, entry.Name()))) {
				return
			}
		}
	}
}

// IsOf tells a node's backup from that of another node with the same path, and of one that has lost all it had.
func (b *Backup) IsOf(dir node.Dir, databases []controldb.Database) bool {
	return b.DataDir == string(dir) && (len(b.Databases) == 0 || slices.ContainsFunc(b.Databases, func(d BackedUp) bool {
		return slices.ContainsFunc(databases, func(other controldb.Database) bool { return other.Identity == d.Identity })
	}))
}

// Backups tells of a node's newest sound backup. All but Dir are empty if there is none.
type Backups struct {
	Dir        string    `json:"dir"`
	Newest     string    `json:"newest,omitempty"`
	Time       time.Time `json:"time,omitzero"`
	AgeSeconds *int64    `json:"age_seconds,omitempty"`
}

// checkBackups waits only briefly, since backups often lie on a network's disk, which may hang.
// While a search hangs, no other begins and the last answer stands.
func (c *round) checkBackups() {
	if c.BackupDir == "" {
		return
	}
	if c.backupSearch == nil {
		search, databases := make(chan *Observation, 1), c.control.Databases
		go func() { search <- findBackups(c.BackupDir, c.dir, databases, c.now) }()
		// It waits in steps, since the observer takes each whole wait off the time that a check has cost.
		for waited := time.Duration(0); len(search) == 0 && waited < backupPatience; waited += time.Millisecond {
			c.sleep(time.Millisecond)
		}
		c.backupSearch = search
	}
	select {
	case found := <-c.backupSearch:
		c.backupSearch, c.part.Node.Backups = nil, found.Node.Backups
		c.part.add(found)
	default:
		if c.skip("The backup folder %s does not answer.", c.BackupDir); c.live != nil {
			c.part.Node.Backups = c.live.Node.Backups
		}
	}
}

func findBackups(folder string, dir node.Dir, databases []controldb.Database, now time.Time) *Observation {
	o := new(Observation)
	if node.Masked(folder) {
		o.skip(Unseen, "", "The backup folder %s is hidden from sidenote.", folder)
		return o
	}
	o.Node.Backups = &Backups{Dir: folder}
	for b, err := range BackupsIn(folder) {
		if err != nil {
			o.skip(Unseen, "", "A backup could not be read: %v.", err)
		} else if b.Sound && b.IsOf(node.Dir(paths.Real(string(dir))), databases) && b.Data().Used() == nil {
			o.Node.Backups = &Backups{folder, b.Path, b.Time, new(int64(now.Sub(b.Time).Seconds()))}
			break
		}
	}
	return o
}

// Prunable gives the segments that a start from a snapshot does not need: all before the one with its transaction.
func Prunable(segments []commitlog.Segment, s snapshot.Snapshot) []commitlog.Segment {
	later := sort.Search(len(segments), func(i int) bool { return segments[i].First > s.Transaction })
	return segments[:max(0, later-1)]
}
