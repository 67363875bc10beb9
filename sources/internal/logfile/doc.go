// Package logfile reads one log through its rotations.
//
// A [Log] is a sequence of parts. Each part is what was written to one file before
// that was renamed, copied and truncated, compressed or deleted. A part is known
// by its signature, a hash of its first line and of the last bytes read, since
// names and inodes are reused and do not survive a copy.
//
// [Log.Poll] lists the log's files (listing.go). If they have changed, a rescan
// finds out which file now holds which part (rescan.go, replaced.go), and makes a
// new part of each file that holds none (settle.go). Then Poll reads the parts, oldest
// first. A part that is an earlier copy of another skips the old entries (restored.go).
// An entry may go on in the next part (split.go).
// file.go keeps the open files within a budget, and text.go unpacks them.
//
// model_test.go interleaves restarts, and a poll's single accesses to files, with the steps of
// rotations and copies. Run it with many seeds after any change here: go test -seeds 5000.
package logfile
