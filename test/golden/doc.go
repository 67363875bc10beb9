// Package golden keeps whole reports and chat transcripts, so that each change to one shows in a diff.
// After a change that is meant, run this and read that diff:
//
//	go test ./test/golden -update
package golden
