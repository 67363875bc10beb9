package node

import (
	"os"

	"sidenote/internal/node/controldb"
)

// Databases gives each database by the id of its replica, from the control
// database. It reads one small file, and as much of a damaged one as it can.
func (d Dir) Databases() (map[string]controldb.Database, error) {
	contents, err := controldb.Read(d.ControlDB())
	if err != nil {
		return nil, err
	}
	byReplica := make(map[string]controldb.Database, len(contents.Databases))
	for _, database := range contents.Databases {
		if database.Replica != "" {
			byReplica[database.Replica] = database
		}
	}
	return byReplica, nil
}

// A Stamp tells whether a file has changed: compare two with ==. That of a missing file is the zero value.
type Stamp struct{ size, modified int64 }

func stampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano()}
}

// DatabasesStamp changes when [Dir.Databases] may have. It costs one stat. Take it before reading.
func (d Dir) DatabasesStamp() Stamp { return stampOf(controldb.LogPath(d.ControlDB())) }
