//go:build unix

package realnode

import "strings"

// historyFixes are for a database that has gone on from the wrong state until its segments rotated, and for
// files that are intact but not where the node reads them. No row of the wrong history may be left.
var historyFixes = []fix{
	{
		name: "emptied, the old folder", slug: "check-database-was-emptied", step: 1, layout: manySegments,
		provoke: func(s *site) { s.sh("mv " + replica + " old"); writeOtherHistory(s) },
		symptom: found("check-database-was-emptied"),
		says:    []string{"Put the old folder in its place"},
		follow:  func(s *site) { s.sh("mv " + replica + " emptied; mv old " + replica) },
	},
	{
		name: "emptied, the old commitlog", slug: "check-database-was-emptied", step: 1, layout: manySegments,
		provoke: func(s *site) { s.sh("mv " + replica + "/clog ."); writeOtherHistory(s) },
		symptom: found("check-database-was-emptied"),
		says:    []string{"put it in a new, empty `replicas/<id>`"},
		follow:  func(s *site) { s.sh("mv " + replica + " emptied; mkdir " + replica + "; mv clog " + replica) },
	},
	mixedHistories("one segment", oneSegment),
	mixedHistories("many segments", manySegments),
	{
		name: "started short", slug: "check-snapshot-discarded", step: 1, layout: manySegments,
		provoke: startShort, symptom: found("check-snapshot-discarded"),
		says: []string{"run the recovery that"}, slack: rowsInSegment,
		follow: func(s *site) { // it is only listed, since more was written than lost
			for _, f := range s.checkAsTold() {
				for _, recovery := range f.Recoveries {
					s.sh(strings.Join(recovery.Commands, "\n"))
				}
			}
		},
	},
	{
		name: "started short, from a backup", slug: "check-snapshot-discarded", step: 1, layout: manySegments,
		provoke: startShort, symptom: found("check-snapshot-discarded"),
		says: []string{"restore the database from a backup"}, follow: restoreReplica, lost: allRows - backedUpRows,
	},
	{
		name: "end of the log gone", slug: "check-index-beyond-log", step: 1, layout: manySegments,
		provoke: func(s *site) {
			s.sh("rm -r backup; cp -a data backup; rm -r " + replica + "/snapshots/*")
			s.removeNewestSegments()
		},
		symptom: found("check-index-beyond-log"),
		says:    []string{"restore the database from that backup"},
		follow:  func(s *site) { writeOtherHistory(s); restoreReplica(s) },
	},
	repaired("last segment packed", "check-segment-displaced", 0, "gzip $(ls "+replica+"/clog/*.log | tail -1)"),
	repaired("segments nested", "check-segment-displaced", 0, "cd "+replica+"/clog; mkdir clog; mv 0* clog"),
	repaired("lock left, old segments archived", "check-segment-missing", 1, `cd `+replica+`
		newest=$(ls snapshots | tail -1); rm -r $(ls -d snapshots/* | head -n -1); : > snapshots/${newest%.*}.lock
		rm $(ls clog/*.log | head -2)`),
	finding("check-copy-unfinished", 0, manySegments, "into an empty folder",
		`cp -a `+replica+` source; cd `+replica+`; rm -r snapshots $(ls clog/* | tail -3)
		last=$(basename $(ls clog/*.log | tail -1)); mv clog/$last clog/.$last.Ab3dEf`,
		"rm -r "+replica+"; cp -a source "+replica),
	finding("check-log-format-differs", 0, manySegments, "Remove `log-format-version`",
		"echo 'log-format-version = 2' >> data/config.toml", "sed -i /log-format/d data/config.toml"),
}

// repaired is a fix by the recovery that check prints.
func repaired(name, slug string, step int, provoke string) fix {
	return fix{
		name: name, slug: slug, step: step, layout: manySegments, symptom: found(slug),
		provoke: func(s *site) { s.sh(provoke) }, follow: repair,
	}
}

// mixedHistories puts only the old commitlog back, beside the snapshots of the emptied database.
func mixedHistories(name string, l layout) fix {
	const slug = "check-snapshots-of-other-history"
	return fix{
		name: "mixed histories, " + name, slug: slug, step: 1, layout: l, symptom: found(slug),
		provoke: func(s *site) {
			s.sh("mv " + replica + " old")
			s.write("data/config.toml", tinySegments)
			writeOtherHistory(s)
			s.sh("rm -r " + replica + "/clog; mv old/clog " + replica)
		},
		says: []string{"Run the recovery that"}, follow: repair,
	}
}

// writeOtherHistory writes notes that the first history never had, until the commitlog has rotated a few times.
func writeOtherHistory(s *site) {
	const first = 500
	s.rows()
	before := len(s.segments())
	for id := first; len(s.segments()) < before+3; id++ {
		s.writeNotes(id, id)
	}
	s.stopBetweenSnapshots()
}

// startShort opens the database without its newest segments, so that the node marks its newest snapshots invalid.
func startShort(s *site) {
	s.removeNewestSegments()
	writeOtherHistory(s)
	s.glob(replica + "/snapshots/*.invalid_snapshot")
}
