package backup

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"sidenote/internal/check"
)

// lacks says what a backup does not have of an older one, or gives "" if it can stand in for that.
func lacks(ctx context.Context, b, older *check.Backup) string {
	for _, finding := range b.Findings {
		if slug, _, _ := strings.Cut(finding, " "); !slices.Contains(older.Findings, finding) {
			return "the files from before " + slug
		}
	}
	key, _ := os.ReadFile(b.KeyFiles().Public) // a backup may have no keys
	if old, err := os.ReadFile(older.KeyFiles().Public); err == nil && !bytes.Equal(key, old) {
		return "the signing keys of that time"
	}
	ids, _ := older.Data().ReplicaIDs() // what cannot be read cannot be restored either
	ownIDs, _ := b.Data().ReplicaIDs()
	for _, id := range ids {
		theirs := segmentsOf(older.Data().Replica(id))
		last := lastCall(ctx, theirs)
		continues := func(id string) bool {
			ours := segmentsOf(b.Data().Replica(id))
			same := callsFrom(ctx, ours, last.First, 1)
			return same != nil && same[0].First == last.First && same[0].Checksum == last.Checksum && ours[0].First <= theirs[0].First
		}
		if last.Size > 0 && !continues(id) && !slices.ContainsFunc(ownIDs, continues) { // a restore may renumber it
			databases, _ := older.Data().Databases()
			return fmt.Sprintf("transactions of %s, from among %d to %d", cmp.Or(databases[id].Name(), "replica "+id),
				theirs[0].First, last.First)
		}
	}
	return ""
}

// rotate removes the backups that are older than the newest few sound ones, if one that stays can stand in for them.
// So no loss, damage or undo pushes the last copy of something out.
func (r *Result) rotate(ctx context.Context, b *check.Backup, earlier []*check.Backup, keep int, trash string) error {
	kept := []*check.Backup{b}
	for _, old := range earlier {
		isBeyond := keep <= 1 && old.Path < b.Path // the clock may have been put back
		if !isBeyond || !slices.ContainsFunc(kept, func(b *check.Backup) bool { return lacks(ctx, b, old) == "" }) {
			if kept = append(kept, old); isBeyond {
				r.note("%s stays until you remove it, since only it has %s.", old.Path, lacks(ctx, b, old))
			} else if old.Sound {
				keep--
			}
			continue
		}
		// It loses its name first, so that a kill leaves no part of it under that name.
		if err := ctx.Err(); err != nil {
			return err
		} else if err := cmp.Or(os.Rename(old.Path, trash), os.RemoveAll(trash)); err != nil {
			return err
		}
		r.note("Removed %s.", old.Path)
	}
	return nil
}
