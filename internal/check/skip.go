package check

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

// A Skip is something that was not looked at. In JSON it is its text.
type Skip struct {
	Reason Reason
	// Database is an identity, or "" for the whole node.
	Database string
	Text     string
}

// A Reason says why something was skipped. The last two rule out an all-clear.
type Reason uint8

// The reasons.
const (
	ByChoice       Reason = iota // the options leave it out
	BeingPublished               // there is nothing to judge yet
	Inconclusive                 // the metrics leave it open just now
	Unseen                       // it cannot be seen from here, and the files can be judged without it
	Undecided                    // it was read, but what follows from it is not known
	Unreadable                   // a read failed
)

// MarshalText implements [encoding.TextMarshaler].
func (s Skip) MarshalText() ([]byte, error) { return []byte(s.Text), nil }

func (o *Observation) skip(reason Reason, database, format string, args ...any) {
	if s := (Skip{reason, database, fmt.Sprintf(format, args...)}); !slices.Contains(o.Skipped, s) {
		o.Skipped = append(o.Skipped, s)
	}
}

// unreadable lists a read that failed. The error may be nil.
func (o *Observation) unreadable(database string, err error) {
	failed, isOfPath := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
	case !isOfPath:
		o.skip(Unreadable, database, "A read failed: %v.", err)
	case errors.Is(err, fs.ErrPermission):
		o.skip(Unreadable, database, "%s could not be read: %v. Run the check as the node's user, or as root.",
			filepath.Clean(failed.Path), failed.Err)
	default:
		o.skip(Unreadable, database, "%s could not be read: %v.", filepath.Clean(failed.Path), failed.Err)
	}
}
