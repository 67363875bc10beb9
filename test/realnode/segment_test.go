//go:build unix

package realnode

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
)

// The trial finds its way in a segment by itself, so that it does not share a mistake with sidenote.
const segmentHeaderSize, commitLengthAt, commitHeaderSize, commitChecksumSize = 10, 18, 22, 4

const replica = "data/replicas/1"

func (s *site) glob(pattern string) []string {
	s.Helper()
	paths, err := filepath.Glob(s.path(pattern))
	if len(paths) == 0 {
		s.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return paths
}

func (s *site) segments() []string { return s.glob(replica + "/clog/*.stdb.log") }

func (s *site) newestSegment() string {
	segments := s.segments()
	return segments[len(segments)-1]
}

func (s *site) changeFile(path string, change func(data []byte) []byte) {
	must(s.T, os.WriteFile(path, change(read(s.T, path)), 0o600))
}

// commitsIn gives the parts of an uncompressed segment that are its commits.
func commitsIn(segment []byte) (commits [][]byte) {
	for rest := segment[segmentHeaderSize:]; len(rest) > 0; {
		size := commitHeaderSize + int(binary.LittleEndian.Uint32(rest[commitLengthAt:])) + commitChecksumSize
		commits, rest = append(commits, rest[:size]), rest[size:]
	}
	return commits
}

func lastCommitIn(segment []byte) []byte {
	commits := commitsIn(segment)
	return commits[len(commits)-1]
}

// resealed gives a copy of a commit with the checksum that fits it.
func resealed(commit []byte) []byte {
	body := bytes.Clone(commit[:len(commit)-commitChecksumSize])
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

// damageNote changes, in place, the commit that wrote a note.
func (s *site) damageNote(id int, damage func(commit []byte)) {
	s.changeFile(s.newestSegment(), func(segment []byte) []byte {
		for _, commit := range commitsIn(segment) {
			if bytes.Contains(commit, []byte(noteText(id))) {
				damage(commit)
				return segment
			}
		}
		s.Fatalf("no commit holds note %d", id)
		return nil
	})
}

func flipPayloadBit(commit []byte) { commit[len(commit)/2] ^= 1 }

func lengthenCommit(commit []byte) { commit[commitLengthAt+2] ^= 0x10 }

func zeroPayload(commit []byte) { clear(commit[commitHeaderSize:]) }
