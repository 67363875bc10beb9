package backup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sidenote/internal/check"
	"sidenote/internal/node"
)

// flaws are a backup's findings, and its lack of keys or of a database's early history.
func flaws(b *check.Backup) []string {
	all := slices.Clone(b.Findings)
	if b.Keys == (node.KeyPair{}) {
		all = append(all, "no keys")
	}
	for _, d := range b.Databases {
		if d.FirstTransaction > 0 {
			all = append(all, fmt.Sprint(d.Identity, " begins at ", d.FirstTransaction))
		}
	}
	return all
}

// rotate removes the backups that are older than the newest few sound ones. For each flaw of the new one, it also
// keeps the newest backup without that flaw, so that damage or a loss never pushes the last good copy out.
func (r *Result) rotate(b *check.Backup, earlier []*check.Backup, keep int, work string) error {
	left := flaws(b)
	for _, old := range earlier {
		before := len(left)
		left = slices.DeleteFunc(left, func(flaw string) bool { return old.Sound && !slices.Contains(flaws(old), flaw) })
		switch trash := filepath.Join(work, "old"); {
		case keep > 1 || old.Path > b.Path: // the clock may have been put back
			if old.Sound {
				keep--
			}
		case len(left) < before:
			r.note("%s is kept too, since it has what the new backup lacks.", old.Path)
		default: // it loses its name first, so that a kill leaves no part of it under that name
			if err := cmp.Or(os.Rename(old.Path, trash), os.RemoveAll(trash)); err != nil {
				return err
			}
			r.note("Removed %s.", old.Path)
		}
	}
	return nil
}
