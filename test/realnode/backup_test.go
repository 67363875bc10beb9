//go:build unix

package realnode

import (
	"fmt"
	"regexp"
	"testing"
)

// fromBackupPage runs the shell block under a heading of docs/backup.md, with the site's paths.
func (s *site) fromBackupPage(heading string) (output string, err error) {
	s.Helper()
	block := regexp.MustCompile("(?s)\n## " + heading + "\n[^#]*?```sh\n(.+?)```").
		FindSubmatch(read(s.T, "../../docs/backup.md"))
	if block == nil {
		s.Fatalf("docs/backup.md has no commands under %q", heading)
	}
	return s.try(fmt.Sprintf("data='%s' keys='%s' backup='%s'\n%s",
		s.path("data"), s.path("keys"), s.path("last night"), block[1]))
}

func (s *site) succeeds(heading string) {
	s.Helper()
	if output, err := s.fromBackupPage(heading); err != nil {
		s.Fatalf("%s: %v\n%s", heading, err, output)
	}
}

func (s *site) refuses(heading string) {
	s.Helper()
	if output, err := s.fromBackupPage(heading); err == nil {
		s.Fatalf("%s went through:\n%s", heading, output)
	}
}

func TestBackupPage(t *testing.T) {
	const take, check = "Take a backup", "Check it"
	const restoreOne, restoreAll = "Restore one database", "Restore the whole node"
	const later = allRows + 5
	b := newBench(t)
	backedUp := func(t *testing.T) *site {
		s := b.site(t, oneSegment)
		s.succeeds(take)
		s.succeeds(check)
		s.writeNotes(allRows+1, later)
		s.stop()
		return s
	}
	for _, restore := range []string{restoreOne, restoreAll} {
		t.Run(restore, func(t *testing.T) {
			s := backedUp(t)
			s.succeeds(restore)
			s.expectRows(allRows, allRows)
			s.stop()
			s.refuses(restore) // which would overwrite what the first one set aside
		})
	}
	t.Run("onto a new machine", func(t *testing.T) {
		s := backedUp(t)
		s.sh("rm -r data keys")
		s.succeeds(restoreAll)
		s.expectRows(allRows, allRows) // with the owner's old token
	})
	t.Run("not while the node runs", func(t *testing.T) {
		s := backedUp(t)
		s.rows()
		s.refuses(restoreOne)
		s.refuses(restoreAll)
		s.sh("rm -r 'last night'")
		s.refuses(take)
		s.sh("[ ! -e 'last night' ]")
		s.expectRows(later, later)
	})
	t.Run("not from a damaged backup", func(t *testing.T) {
		s := backedUp(t)
		s.changeFile(s.glob("last night/" + replica + "/clog/*.stdb.log")[0], func(segment []byte) []byte {
			flipPayloadBit(commitsIn(segment)[earlyNote])
			return segment
		})
		for _, heading := range []string{check, restoreOne, restoreAll} {
			s.refuses(heading)
		}
		s.expectRows(later, later)
	})
}
