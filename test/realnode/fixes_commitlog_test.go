//go:build unix

package realnode

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

var (
	runsRepair      = []string{"Stop the node", "`sidenote check`", "commands that"}
	restoresReplica = []string{"restore the database from a backup"}
)

// The node walks the newest segment from its last index entry. It refuses damage before that, and cuts at damage after.
const earlyNote, lateNote = 21, 52

var commitlogFixes = []fix{
	{
		name: "flipped bit", slug: "checksum-mismatch-at-offset-offset",
		provoke: func(s *site) { s.damageNote(earlyNote, flipPayloadBit) },
		says:    runsRepair, follow: repair,
	},
	{
		name: "zeroed commit, from a backup's segment", slug: "checksum-mismatch-at-offset-offset", step: 1,
		provoke: func(s *site) { s.damageNote(backedUpRows/2, zeroPayload) },
		follow: func(s *site) {
			s.stop()
			s.typed("dd if=<copy> of=<segment> conv=notrunc",
				"<copy>", s.glob("backup/replicas/1/clog/*.stdb.log")[0], "<segment>", s.newestSegment())
		},
	},
	{
		name: "zeroed commit that no backup has", slug: "checksum-mismatch-at-offset-offset",
		provoke: func(s *site) { s.damageNote(earlyNote+10, zeroPayload) },
		says:    runsRepair, follow: repair, lost: allRows - (earlyNote + 9),
	},
	{
		name: "zeroed commit in an older segment", slug: "out-of-order-commit-expected-offset-expected-off", step: 1,
		provoke: func(s *site) {
			s.beginSecondSegment(2)
			s.sh("rm -r backup; cp -a data backup")
			s.changeFile(s.segments()[0], func(segment []byte) []byte {
				zeroPayload(commitsIn(segment)[earlyNote])
				return segment
			})
		},
		says: []string{"Replace an older one, but only if the backup has a later segment too"},
		follow: func(s *site) {
			s.stop()
			s.sh("cp -p backup/replicas/1/clog/" + filepath.Base(s.segments()[0]) + " " + replica + "/clog")
		},
	},
	{
		name: "zeroed commit, from a backup", slug: "checksum-mismatch-at-offset-offset", step: 2,
		provoke: func(s *site) { s.damageNote(earlyNote, zeroPayload) },
		says:    restoresReplica, follow: restoreReplica, lost: allRows - backedUpRows,
	},
	{
		name: "zeroed commit, in development", slug: "checksum-mismatch-at-offset-offset", step: 3,
		provoke: func(s *site) { s.damageNote(earlyNote, zeroPayload) },
		says:    []string{"a new, empty `--data-dir` and publish again"}, follow: startAfresh, lost: allRows,
	},
	{
		name: "flipped bit near the end", slug: "commitlog-damaged-transactions-lost",
		provoke: func(s *site) {
			s.removeIndexes()
			s.damageNote(lateNote, flipPayloadBit)
		},
		symptom: logged("invalid commit in segment"),
		says:    runsRepair, follow: repair,
	},
	{
		name: "wrong length near the end", slug: "commitlog-last-write-cut-short",
		provoke: func(s *site) {
			s.removeIndexes()
			s.damageNote(lateNote, lengthenCommit)
		},
		symptom: logged("invalid commit in segment"),
		says:    []string{"`sidenote check`", "run the commands that it prints"}, follow: repair,
	},
	{
		name: "wrong length", slug: "invalid-transaction-offset-expected",
		provoke: func(s *site) { s.damageNote(earlyNote, lengthenCommit) },
		says:    runsRepair, follow: repair,
	},
	{
		name: "overwritten header", slug: "segment-header-does-not-start-with-magic-expected",
		provoke: overwriteHeader(0, "XXXXXX"),
		says:    runsRepair, follow: repair,
	},
	{
		name: "overwritten header on an old node", slug: "segment-header-does-not-start-with-magic",
		release: oldRelease,
		provoke: overwriteHeader(0, "XXXXXX"),
		says:    runsRepair, follow: repair,
	},
	{
		name: "wrong version in the header", slug: "unsupported-log-format-version", step: 1,
		provoke: overwriteHeader(6, "\x09"),
		says:    []string{"run the commands that `sidenote check` prints"}, follow: repair,
	},
	{
		name: "wrong algorithm in the header", slug: "unsupported-checksum-algorithm",
		provoke: overwriteHeader(7, "\x09"),
		says:    []string{"run the commands that `sidenote check` prints"}, follow: repair,
	},
	{
		name: "wrong format in the config", slug: "unsupported-log-format-version",
		provoke: func(s *site) { s.write("data/config.toml", infoLogs+"[commitlog]\nlog-format-version = 0\n") },
		says:    []string{"`log-format-version`", "unset, by default", "restart"},
		follow: func(s *site) {
			s.stop()
			s.edit("data/config.toml", "log-format-version = 0", "")
		},
	},
	{
		name: "repeated commit", slug: "out-of-order-offset-expected-actual",
		provoke: func(s *site) {
			s.changeFile(s.newestSegment(), func(segment []byte) []byte {
				return append(segment, lastCommitIn(segment)...)
			})
		},
		says: []string{"`sidenote check`", "run the commands that it prints"}, follow: repair,
	},
	{
		name: "two versions of a commit", slug: "forked-history-offset-offset",
		provoke: func(s *site) {
			first, whole := s.newestSegment(), read(s.T, s.newestSegment())
			s.beginSecondSegment(2)
			s.changeFile(first, func(segment []byte) []byte {
				other := commitsIn(whole)[len(commitsIn(segment))]
				other[commitHeaderSize+8] ^= 1 // in the reducer's name
				return append(segment, resealed(other)...)
			})
		},
		says: runsRepair, follow: repair,
	},
	{
		name: "torn first commit", slug: "repo-first-commit-in-the-most-recent-segment-i",
		provoke: func(s *site) {
			s.beginSecondSegment(1)
			must(s.T, os.Truncate(s.newestSegment(), segmentHeaderSize+commitHeaderSize+8))
		},
		says: runsRepair, follow: repair,
	},
	{
		name: "empty segment", slug: "commitlog-segment-without-header-before-1-12", release: oldRelease,
		provoke: func(s *site) {
			s.write(segmentFrom(transactionOf(lastCommitIn(read(s.T, s.newestSegment())))+1), "")
		},
		says: []string{"Stop the node", "has under 10 bytes, move that one file out of `clog`"},
		follow: func(s *site) {
			s.stop()
			s.sh("mv " + s.newestSegment() + " .")
		},
	},
	{
		name: "missing segment", slug: "out-of-order-commit-expected-offset-expected-off", layout: manySegments,
		provoke: func(s *site) { s.sh("rm -r " + replica + "/snapshots/*; mv " + s.segments()[2] + " .") },
		says:    []string{"Stop the node", "Put a missing segment back into `clog`, from wherever it was moved"},
		follow: func(s *site) {
			putSegmentBack(s)
			s.checkAsTold()
		},
	},
	{
		name: "missing first segment", slug: "no-connected-snapshot-found-commitlog-starts-at", step: 1,
		layout:  manySegments,
		provoke: func(s *site) { s.sh("rm -r " + replica + "/snapshots/*; mv " + s.segments()[0] + " .") },
		says:    []string{"put back either the earlier segments in `clog`"}, follow: putSegmentBack,
	},
	{
		name: "damaged compressed segment", slug: "zstd-data-corruption", step: 1, layout: manySegments,
		provoke: func(s *site) {
			s.sh("rm -r " + replica + "/snapshots/*")
			s.changeFile(s.segments()[0], func(segment []byte) []byte {
				clear(segment[12:512])
				return segment
			})
		},
		says: []string{"put back only that file from a backup that already has the next segment too"},
		follow: func(s *site) {
			s.stop()
			s.sh("cp -p " + s.glob("backup/replicas/1/clog/*.stdb.log")[0] + " " + replica + "/clog")
		},
	},
	{
		// Only a database without a commitlog needs that file, so there are no rows to keep.
		name: "damaged first module", slug: "hash-mismatch-actual-hash-stored-at-key",
		provoke: func(s *site) {
			s.sh("rm -r " + replica)
			s.changeFile(s.glob("data/program-bytes/*/*")[0], func(program []byte) []byte { return program[1:] })
		},
		symptom: func(s *site) string {
			if failure := s.query(); failure != "" {
				return cmp.Or(s.logLine("hash mismatch"), failure)
			}
			return ""
		},
		says:   []string{"restore that file from a backup of `program-bytes`"},
		follow: func(s *site) { s.sh("cp -a backup/program-bytes data") }, lost: allRows,
	},
	{
		name: "commitlog and first module gone", slug: "program-hash-not-found",
		provoke: func(s *site) { s.sh("rm -r data/program-bytes/*; mv " + replica + "/clog .") },
		says:    []string{"move the new `clog` away, and put the old `clog` back"},
		follow: func(s *site) {
			s.stop()
			s.sh("mv " + replica + "/clog new-clog; mv clog " + replica)
		},
	},
}

func overwriteHeader(at int, text string) func(*site) {
	return func(s *site) {
		s.changeFile(s.newestSegment(), func(segment []byte) []byte {
			copy(segment[at:], text)
			return segment
		})
	}
}

func (s *site) removeIndexes() { s.sh("rm " + replica + "/clog/*.stdb.ofs") }

func segmentFrom(transaction uint64) string {
	return fmt.Sprintf("%s/clog/%020d.stdb.log", replica, transaction)
}

func transactionOf(commit []byte) uint64 { return binary.LittleEndian.Uint64(commit) }

// beginSecondSegment moves the last few commits, which hold no note, to a segment of their own.
func (s *site) beginSecondSegment(count int) {
	first := s.newestSegment()
	segment := read(s.T, first)
	commits := commitsIn(segment)
	moved := slices.Concat(commits[len(commits)-count:]...)
	s.write(segmentFrom(transactionOf(moved)), string(segment[:segmentHeaderSize])+string(moved))
	must(s.T, os.Truncate(first, int64(len(segment)-len(moved))))
	s.removeIndexes()
}

func putSegmentBack(s *site) {
	s.stop()
	s.sh("mv *.stdb.log " + replica + "/clog")
}

func putCommitlogBack(s *site) {
	s.stop()
	s.sh("mv " + replica + " as-it-was; mkdir " + replica + "; mv clog " + replica)
	s.checkAsTold()
}

func restoreReplica(s *site) {
	s.stop()
	s.typed("sidenote restore <backups> <new folder> --database <database>",
		"<backups>", "backup", "<new folder>", "restored", "<database>", "trial --data-dir data > lines && sh lines")
}
