package commitlog

import (
	"hash/crc32"
	"testing"
)

// With a wrong value, a scan would still be right, but several times as slow.
func TestOneChecksumCoversManyCommits(t *testing.T) {
	var window []byte
	for _, commit := range []string{"", "a commit", "and a longer commit"} {
		window = le.AppendUint32(append(window, commit...), crc32.Checksum([]byte(commit), castagnoli)^crcReset)
		if sum := crc32.Checksum(window, castagnoli); sum != 0 {
			t.Errorf("after %q, the CRC is %x", commit, sum)
		}
	}
}
