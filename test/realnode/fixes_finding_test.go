//go:build unix

package realnode

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// findingFixes are the steps of check's own findings that an operator carries out by hand.
var findingFixes = []fix{
	finding("check-metadata-broken", 0, oneSegment, "move it out of the data directory",
		": > data/metadata.toml", "mv data/metadata.toml ."),
	finding("check-config-broken", 1, oneSegment, "move `config.toml` out of the data directory",
		"echo '[' >> data/config.toml", "mv data/config.toml ."),
	finding("check-starts-empty", 1, oneSegment, "Put `replicas/<id>` or its `clog` back if it was moved",
		"mv "+replica+"/clog .", "mv clog "+replica),
	finding("check-control-db-missing", 1, oneSegment, "Put only `control-db` back from a backup",
		"rm -r data/control-db", "cp -a backup/control-db data"),
	finding("check-segment-missing", 1, manySegments, "or a newer snapshot back",
		"mv "+replica+"/snapshots/*_dir .; rm $(ls "+replica+"/clog/*.log | sed -n 2p)",
		"mv $(ls -d *.snapshot_dir | tail -1) "+replica+"/snapshots"),
	finding("check-snapshot-ahead-of-log", 1, manySegments, "Put the newest segments back",
		"mv $(ls "+replica+"/clog/*.log | tail -3) .", "mv *.stdb.log "+replica+"/clog"),
	finding("check-history-damaged", 1, manySegments, "Put the segment back from an older backup",
		"truncate -s 100 "+firstSegment, "cp -p backup/"+strings.TrimPrefix(firstSegment, "data/")+" "+firstSegment),
	{
		name: "check-foreign-data", slug: "check-foreign-data", step: 1,
		provoke: func(s *site) {
			s.publish("other")
			s.stop()
			swapReplicas(s)
		},
		symptom: found("check-foreign-data"),
		says:    []string{"Put each database's folder under the replica number"}, follow: swapReplicas,
	},
	{
		name: "check-last-segment-compressed", slug: "check-last-segment-compressed", step: 2, release: oldRelease,
		provoke: func(s *site) { s.sh("zstd -q " + firstSegment + " -o packed; mv packed " + firstSegment) },
		symptom: func(s *site) string {
			defer s.stop()
			if s.query() == "" {
				return ""
			}
			return found("check-last-segment-compressed")(s)
		},
		follow: func(s *site) {
			s.sh("cp -a " + firstSegment + " copy.stdb.log")
			s.typed("zstd -dc <copy> > <segment>", "<copy>", "copy.stdb.log", "<segment>", firstSegment)
			s.checkAsTold()
		},
	},
	deletedInUse("segment", oneSegment, replica+"/clog/*.stdb.log"),
	deletedInUse("commitlog", manySegments, replica+"/clog"),
	deletedInUse("control database", oneSegment, "data/control-db"),
}

// deletedInUse removes files under the running node, which then takes one more note. It follows all three steps.
func deletedInUse(what string, l layout, files string) fix {
	const slug = "check-deleted-file-in-use"
	return fix{
		name: slug + ", " + what, slug: slug, step: 1, layout: l, symptom: found(slug), lost: -1,
		provoke: func(s *site) {
			s.rows()
			s.sh("rm -r " + files)
			s.writeNotes(allRows+1, allRows+1)
		},
		follow: func(s *site) {
			s.step = strings.Join(s.explain(slug).Solutions, " ")
			findings := s.findings("")
			f := findings[slices.IndexFunc(findings, func(f checkFinding) bool { return f.Slug == slug })]
			descriptor := regexp.MustCompile(`/proc/\d+/fd/\d+`).FindString(f.Detail)
			s.typed("cp <descriptor> <copy>", "<descriptor>", descriptor, "<copy>", "copy")
			s.stop()
			s.expectInStep("put the copy at the old path")
			s.expectInStep("put only those back from a backup")
			folder := strings.TrimPrefix(filepath.Dir(f.Path), s.path("data"))
			s.sh("mkdir -p data" + folder + "; mv copy " + f.Path + "; cp -an backup" + folder + "/. data" + folder)
			s.checkAsTold()
		},
	}
}

var firstSegment = segmentFrom(0)

// finding is a fix whose fault and step are shell lines.
func finding(slug string, step int, l layout, says, provoke, follow string) fix {
	return fix{
		name: slug, slug: slug, step: step, layout: l, says: []string{says}, symptom: found(slug),
		provoke: func(s *site) { s.sh(provoke) },
		follow:  func(s *site) { s.sh(follow) },
	}
}

// found gives the symptom of a finding: its slug, which explain takes too.
func found(slug string) func(*site) string {
	return func(s *site) string {
		for _, f := range s.findings("--deep") {
			if f.Slug == slug {
				return slug
			}
		}
		return ""
	}
}

func swapReplicas(s *site) {
	replicas := s.glob("data/replicas/*")
	s.sh("mv " + replicas[0] + " swap; mv " + replicas[1] + " " + replicas[0] + "; mv swap " + replicas[1])
}

type checkFinding struct {
	Slug, Path, Detail string
	Commands           []string
	Recoveries         []struct{ Commands []string }
}

// findings names the site's directory, so that check looks at no other node of this machine.
func (s *site) findings(flags string) []checkFinding {
	s.Helper()
	var report struct{ Findings []checkFinding }
	s.sh("sidenote check data --format json " + flags + " --fail-on none > findings || [ $? = 1 ]") // 1: not all could be checked
	must(s.T, json.Unmarshal(read(s.T, s.path("findings")), &report))
	return report.Findings
}

// checkAsTold runs the check that the step names.
func (s *site) checkAsTold() []checkFinding {
	s.Helper()
	s.expectInStep("`sidenote check`")
	return s.findings("")
}

// repair stops the node and runs the commands that sidenote check prints first.
func repair(s *site) {
	s.stop()
	findings := s.checkAsTold()
	for _, f := range findings {
		if len(f.Commands) > 0 {
			s.sh(strings.Join(f.Commands, "\n"))
			return
		}
	}
	s.Fatalf("sidenote check prints no commands: %v", findings)
}
