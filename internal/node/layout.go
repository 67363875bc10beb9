// Package node knows what a SpacetimeDB node is: the layout of its data
// directory, its process, and its ping and metrics. It only reads, reports facts
// and judges nothing. Its sub-packages read the formats. Start with [Find] or a [Dir].
package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/internal/raw"
	"sidenote/internal/paths"
)

// The names in a data directory.
const (
	logName       = "spacetime-standalone.log"
	logsName      = "logs"
	metadataName  = "metadata.toml"
	configName    = "config.toml"
	pidName       = "spacetime.pid"
	replicasName  = "replicas"
	controlDBName = "control-db"
	programsName  = "program-bytes"
)

// The names in a replica's folder.
const (
	moduleLogsName = "module_logs"
	commitlogName  = "clog"
	snapshotsName  = "snapshots"
	lockName       = "db.lock"
)

// dataName is the data directory's own name under a root directory.
const dataName = "data"

// privateKeyName is the signing key's name in the CLI's folder. The public key's has ".pub" added.
const privateKeyName = "id_ecdsa"

// A Dir is the path of a node's data directory.
type Dir string

func (d Dir) join(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// Log is the path of the node's log file.
func (d Dir) Log() string { return d.join(logsName, logName) }

// ModuleLogs is a glob that matches the logs of all modules.
func (d Dir) ModuleLogs() string { return d.join(replicasName, "*", moduleLogsName, "*.log") }

// Logs is the folder of the node's log file.
func (d Dir) Logs() string { return d.join(logsName) }

// Metadata is the file that records the highest version that has run here.
func (d Dir) Metadata() string { return d.join(metadataName) }

// Config is the node's configuration file.
func (d Dir) Config() string { return d.join(configName) }

// PIDFile is the file that a running node keeps locked.
func (d Dir) PIDFile() string { return d.join(pidName) }

// ControlDB is the folder of the control database.
func (d Dir) ControlDB() string { return d.join(controlDBName) }

// Programs is the folder of the modules that were published.
func (d Dir) Programs() string { return d.join(programsName) }

// Replicas is the folder that holds every replica.
func (d Dir) Replicas() string { return d.join(replicasName) }

// Replica is the folder of the replica with this id.
func (d Dir) Replica(id string) Replica { return Replica(d.join(replicasName, id)) }

// ReplicaIDs lists the replicas' folders, in the order in which they were made.
func (d Dir) ReplicaIDs() (ids []string, _ error) {
	entries, err := os.ReadDir(d.Replicas())
	for _, entry := range entries {
		if strings.Trim(entry.Name(), "0123456789") == "" && !entry.Type().IsRegular() {
			ids = append(ids, entry.Name())
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return len(a) - len(b) })
	return ids, raw.UnlessMissing(err)
}

// A Replica is the path of the folder that holds one database's files.
type Replica string

// Commitlog is the folder of its segments.
func (r Replica) Commitlog() string { return filepath.Join(string(r), commitlogName) }

// Snapshots is the folder of its snapshots.
func (r Replica) Snapshots() string { return filepath.Join(string(r), snapshotsName) }

// ModuleLogs is the folder of its module's daily logs.
func (r Replica) ModuleLogs() string { return filepath.Join(string(r), moduleLogsName) }

// Lock is the file that the node keeps locked while the database is open.
func (r Replica) Lock() string { return filepath.Join(string(r), lockName) }

// IsCommitlog and IsSnapshots tell a replica's folders by their paths.
func IsCommitlog(path string) bool { return filepath.Base(path) == commitlogName }
func IsSnapshots(path string) bool { return filepath.Base(path) == snapshotsName }

// Used returns nil if a node has run here, and otherwise why none can be seen.
func (d Dir) Used() (err error) {
	for _, path := range []string{d.Metadata(), d.Replicas(), d.Log()} {
		if _, err = os.Stat(path); err == nil {
			break
		}
	}
	return err
}

// Below gives the data directory of d, for the case that d is a node's root directory.
func (d Dir) Below() Dir { return Dir(d.join(dataName)) }

// Require fails if no node has run here. Its error names the data directory just
// below or above, if there is one, and otherwise ends with the hint. A folder that
// may not be searched passes, since nothing is known of it.
func (d Dir) Require(hint string) error {
	if err := d.Used(); err == nil || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	nearby := []Dir{d.Below()}
	for path, _ := filepath.Abs(string(d)); path != filepath.Dir(path); path = filepath.Dir(path) {
		nearby = append(nearby, Dir(filepath.Dir(path)))
	}
	for _, other := range nearby {
		if other.Used() == nil {
			return fmt.Errorf("%s is no data directory of a node, but %s is: give that", d, other)
		}
	}
	return fmt.Errorf("%s is no data directory of a node (it has no %s, %s or %s/%s)%s",
		d, metadataName, replicasName, logsName, logName, hint)
}

// A Location is where a log file lies in a data directory. The zero value is outside any.
type Location struct {
	Dir Dir
	// NodeLog is set for the node's log file, and Replica for a module's.
	NodeLog bool
	Replica string
}

// Locate tells whose log a file is. The path is absolute, and has no rotation's suffix.
func Locate(path string) Location {
	folder := filepath.Dir(path)
	parent := filepath.Dir(folder)
	switch filepath.Base(folder) {
	case moduleLogsName:
		return Location{Dir: Dir(filepath.Dir(filepath.Dir(parent))), Replica: filepath.Base(parent)}
	case logsName:
		if filepath.Base(path) == logName {
			return Location{Dir: Dir(parent), NodeLog: true}
		}
		// Any program may have a folder of this name.
		if paths.Exists(filepath.Join(parent, metadataName)) {
			return Location{Dir: Dir(parent)}
		}
	}
	return Location{}
}

// DailyLog gives the file that a module writes at this time, if folder holds a module's logs.
func DailyLog(folder string, at time.Time) (path string, ok bool) {
	return filepath.Join(folder, at.UTC().Format(time.DateOnly)+".log"), filepath.Base(folder) == moduleLogsName
}

// IsData reports whether a name is one of a node's or its CLI's files that hold no log.
func IsData(name string) bool {
	names := []string{
		metadataName, controlDBName, programsName, pidName, commitlogName, snapshotsName, lockName,
		"cli.toml", privateKeyName,
	}
	return slices.Contains(names, name) || strings.Contains(name, ".stdb")
}

// LeadsToLogs reports whether a folder lies on the way from a node's root directory to a log.
func LeadsToLogs(path string) bool {
	return slices.Contains([]string{dataName, logsName, replicasName, moduleLogsName}, filepath.Base(path)) ||
		filepath.Base(filepath.Dir(path)) == replicasName
}

// HoldsData reports whether more than a node's logs are here: its control database, or a commitlog.
func (d Dir) HoldsData() bool {
	if _, err := os.Stat(d.ControlDB()); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	ids, _ := d.ReplicaIDs() // what cannot be listed shows nothing
	return slices.ContainsFunc(ids, func(id string) bool { return paths.Exists(d.Replica(id).Commitlog()) })
}

// LoggedSince reports whether the node's log file has been written to since a time.
func (d Dir) LoggedSince(at time.Time) bool {
	info, err := os.Stat(d.Log())
	return err == nil && !info.ModTime().Before(at) || errors.Is(err, fs.ErrPermission)
}

// LastSegment gives the path of the commitlog's newest segment, or "".
func (r Replica) LastSegment() string {
	log, _ := commitlog.List(r.Commitlog()) // what cannot be listed has none
	if len(log.Segments) == 0 {
		return ""
	}
	return log.Segments[len(log.Segments)-1].Path
}
