// Package diskspace says when a disk counts as full.
package diskspace

// A Space is the room on a file system, for a user who is not root.
type Space struct {
	Free, Total uint64
	OutOfInodes bool
}

// Full allows for file systems that refuse writes while they still show a little room.
func (d Space) Full() bool { return d.OutOfInodes || d.Free < min(16<<20, d.Total/100) }

// Low reports whether the disk is nearly full.
func (d Space) Low() bool { return d.Free < min(1<<30, d.Total/10) }
