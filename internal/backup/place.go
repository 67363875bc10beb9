package backup

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// offerPlacing gives the lines that put the new directory, or one replica, in the node's place.
// A replica moves whole, so that no snapshot of one history meets the commitlog of another.
func (r *restore) offerPlacing() (err error) {
	to, s := node.Dir(r.To), check.NewScript(r.ctx, r.DataDir)
	isInPlace := paths.Same(r.To, string(r.DataDir))
	const setAside = "They set what they replace aside, in a new folder of the data directory."
	switch target := r.replicaOnNode(); {
	case !r.IsSound():
		r.note("It is NOT sound, so it is not offered in the node's place. Repair it, or restore an earlier backup.")
		return nil
	case isInPlace && !r.placeKeys(s):
		r.note("It is in the node's place. Start the node.")
		return nil
	case isInPlace:
		r.note("It is in the node's place. These lines put the signing keys back. Then start the node.")
	case target != "":
		r.noteNewer(false)
		r.note("Stop the node, paste these lines, and start it. They change only %s. %s", r.chosen.Label(), setAside)
		// A publish that clears a database adds a replica, and gives the database that number.
		ids, _ := r.DataDir.ReplicaIDs()
		s.Guard(`[ "$(ls %s 2>/dev/null | grep -cx '[0-9]*')" = %d ]`, s.Name(r.DataDir.Replicas()), len(ids))
		s.Do(`mv %s "$backup/new"`, s.Name(string(to.Replica(r.chosen.Replica))))
		if !paths.Exists(r.DataDir.Replicas()) {
			s.Do("mkdir %s", s.Name(r.DataDir.Replicas()))
			s.SetOwner(r.DataDir.Replicas(), "755", r.To)
		}
		s.Do(`{ [ ! -e %[1]s ] || mv %[1]s "$backup/"; } && mv "$backup/new" %[1]s`, s.Name(string(target)))
	default:
		r.noteNewer(true)
		r.note("Stop the node, paste these lines, and start it. They replace ALL of %s. %s", r.DataDir, setAside)
		s.Do(`mv %s "$backup/new"`, s.Name(r.To))
		s.Do(`for f in *; do case $f in %s* | lost+found) ;; *) mv "./$f" "$backup/" || exit ;; esac; done`, check.AsidePrefix)
		s.Do(`mv "$backup"/new/* . && rmdir "$backup/new"`)
		if info, err := os.Stat(r.To); err == nil && !paths.Exists(string(r.DataDir)) {
			s.SetOwner(string(r.DataDir), fmt.Sprintf("%o", info.Mode().Perm()), r.To)
		}
		r.placeKeys(s)
	}
	r.Commands, err = s.Lines("Stop the node, and paste these lines again as its user or as root.")
	return err
}

// replicaOnNode gives the folder that the node has for the chosen database now, or "".
func (r *restore) replicaOnNode() node.Replica {
	if r.chosen == nil {
		return ""
	}
	databases, _ := r.DataDir.Databases() // without them, the whole node needs restoring
	for id, d := range databases {
		if d.Identity == r.chosen.Identity {
			return r.DataDir.Replica(id)
		}
	}
	r.note("The node does not know %s now, so that database cannot be put in place alone.", r.chosen.Label())
	return ""
}

// noteNewer says what the node has that the new directory lacks.
func (r *restore) noteNewer(ofAll bool) {
	databases, _ := r.DataDir.Databases() // a node without them has nothing to give up
	var newer []string
	for _, id := range slices.Sorted(maps.Keys(databases)) {
		d, end := databases[id], lastCall(r.ctx, segmentsOf(r.DataDir.Replica(id)))
		switch held := r.Copy.Database(d.Identity); {
		case held == nil && !ofAll, end.Size == 0:
		case held == nil || held.LastTransaction == nil || end.Next()-1 != *held.LastTransaction || id != held.Replica:
			newer = append(newer, fmt.Sprintf("%s up to transaction %d%s", d.Label(), end.Next()-1, text.Labelled(" at ", clock(end.At))))
		}
	}
	if newer != nil {
		r.note("The node has %s. What the new directory lacks of that is given up, "+
			"and so is all that the node still writes.", text.List(newer))
	}
}

// placeKeys adds the steps that put a backup's signing keys back, and reports whether any are needed.
func (r *restore) placeKeys(s *check.Script) (isNeeded bool) {
	if r.backup == nil {
		return false
	} else if r.backup.Keys == (node.KeyPair{}) {
		r.note("The backup has no signing keys. If the node's are lost too, it will refuse every token that it issued.")
		return false
	}
	held, place := r.backup.KeyFiles(), r.backup.Keys
	if paths.Real(string(r.DataDir)) != r.backup.DataDir {
		r.note("Give this node the backup's signing keys, which are in %s, or it will refuse the old tokens.", filepath.Dir(held.Private))
		return false
	}
	for _, key := range [][2]string{{held.Private, place.Private}, {held.Public, place.Public}} {
		old, _ := os.ReadFile(key[0]) // the lines fail if it cannot be read
		if present, err := os.ReadFile(key[1]); err != nil || !bytes.Equal(old, present) {
			s.SetAside(key[1])
			s.Do("mkdir -p %s && cp -p %s %s", s.Name(filepath.Dir(key[1])), s.Name(key[0]), s.Name(key[1]))
			isNeeded = true
		}
	}
	return isNeeded
}
