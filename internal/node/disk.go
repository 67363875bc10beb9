package node

// A Space is the room on a file system, for a user who is not root.
type Space struct {
	Free        uint64 `json:"free_bytes"`
	Total       uint64 `json:"total_bytes"`
	OutOfInodes bool   `json:"out_of_inodes,omitempty"`
}

// Full allows for file systems that refuse writes while they still show a little room.
// The zero value is a disk that was not measured, and is neither full nor low.
func (s Space) Full() bool { return s.OutOfInodes || s.Free < min(16<<20, s.Total/100) }

// Low reports whether the disk is nearly full.
func (s Space) Low() bool { return s.Free < min(1<<30, s.Total/10) }

// Ample reports whether the disk was measured, and is far from full.
func (s Space) Ample() bool { return s.Total > 0 && !s.Full() && !s.Low() }
