package node

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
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

// The errors of [Resolve].
var (
	ErrNoDatabase = errors.New("no database has this name or identity")
	ErrAmbiguous  = errors.New("several identities start like this")
)

// Resolve gives the identities that a user means by a name, an identity or the start of one.
// There are several only if the databases are those of several nodes, and share the name.
func Resolve(wanted string, databases []controldb.Database) (identities []string, _ error) {
	wanted = strings.TrimSpace(wanted)
	var byStart, labels []string
	for _, d := range databases {
		if slices.ContainsFunc(d.Names, func(name string) bool { return strings.EqualFold(name, wanted) }) {
			identities = append(identities, d.Identity)
		}
		if start, ok := ParseIdentity(wanted); ok && strings.HasPrefix(d.Identity, start) &&
			!slices.Contains(byStart, d.Identity) {
			byStart = append(byStart, d.Identity)
		}
		labels = append(labels, d.Label())
	}
	switch {
	case identities != nil:
		return identities, nil
	case len(byStart) == 0:
		return nil, fmt.Errorf("%w; the node has %s", ErrNoDatabase, text.List(labels))
	case len(byStart) > 1:
		return nil, fmt.Errorf("%w: give more of it", ErrAmbiguous)
	}
	return byStart, nil
}

// ParseIdentity takes an identity, or the start of one, as people type it.
func ParseIdentity(typed string) (digits string, ok bool) {
	digits = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "0x")
	return digits, digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
}

// A Stamp tells whether a file has changed: compare two with ==. That of a missing file is the zero value.
type Stamp struct{ size, modified int64 }

// DatabasesStamp changes when [Dir.Databases] may have. It costs one stat. Take it before reading.
func (d Dir) DatabasesStamp() Stamp {
	info, err := os.Stat(controldb.LogPath(d.ControlDB()))
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano()}
}
