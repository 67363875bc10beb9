package backup

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// offerPlacing gives the lines that put the new directory, or one replica, in the node's place.
// A replica moves whole, so that no snapshot of one history meets the commitlog of another.
func (r *restore) offerPlacing() (err error) {
	s := check.NewScript(r.ctx, r.DataDir)
	databases, _ := r.DataDir.Databases() // without them, the whole node needs restoring
	var isOffered bool
	switch {
	case !r.mayBeSound():
		r.note("It is NOT sound, so it is not offered in the node's place. Repair it, or restore an earlier backup.")
	case paths.Same(r.To, string(r.DataDir)):
		isOffered = r.placeKeys(s)
		r.note("It is in the node's place. Start the node, after any lines that follow.")
	case r.chosen != nil && len(databases) > 0:
		isOffered = r.placeReplica(s, databases)
	default:
		isOffered = r.placeAll(s, databases)
	}
	if isOffered {
		r.Commands, err = s.Lines("Stop the node, and any on the new directory. " +
			"If files have moved, they are in the newest " + check.AsidePrefix + "* of the data directory.")
	}
	return err
}

const howToPlace = "Stop the node, paste these lines as its user or as root, and start it. " +
	"They set what they replace aside, in a new folder of the data directory."

// placeReplica goes by the number that the node has for the database now, which a publish that clears it changes.
func (r *restore) placeReplica(s *check.Script, databases map[string]controldb.Database) bool {
	maps.DeleteFunc(databases, func(_ string, d controldb.Database) bool { return d.Identity != r.chosen.Identity })
	if len(databases) == 0 {
		r.note("The node does not know %s now. Publish to the identity %s as its owner, and run this again.",
			r.chosen.Label(), r.chosen.Identity)
		return false
	}
	target := string(r.DataDir.Replica(slices.Collect(maps.Keys(databases))[0]))
	if !r.take(s, string(node.Dir(r.To).Replica(r.chosen.Replica)), target) {
		return false
	}
	ids, _ := r.DataDir.ReplicaIDs()
	s.Guard(`[ "$(ls %s 2>/dev/null | grep -cx '[0-9]*')" = %d ]`, s.Name(r.DataDir.Replicas()), len(ids))
	if !paths.Exists(r.DataDir.Replicas()) {
		s.Do("mkdir %s", s.Name(r.DataDir.Replicas()))
		s.SetOwner(r.DataDir.Replicas(), "755", string(r.DataDir))
	}
	s.Do(`{ [ ! -e %[1]s ] || mv %[1]s "$backup/"; } && mv "$backup/new" %[1]s`, s.Name(target))
	r.noteNewer(databases)
	r.note("%s They change only %s.", howToPlace, r.chosen.Label())
	return true
}

func (r *restore) placeAll(s *check.Script, databases map[string]controldb.Database) bool {
	if !r.take(s, r.To, r.DataDir.Replicas(), r.DataDir.ControlDB(), r.DataDir.Programs(), r.DataDir.Logs()) {
		return false
	}
	s.Do(`for f in *; do case $f in %s* | lost+found) ;; *) mv "./$f" "$backup/" || exit ;; esac; done`, check.AsidePrefix)
	s.Do(`mv "$backup"/new/* . && rmdir "$backup/new"`)
	if info, err := os.Stat(r.To); err == nil && r.DataDir.Used() != nil && r.nodeOwner() == "" {
		s.SetOwner(string(r.DataDir), fmt.Sprintf("%o", info.Mode().Perm()), r.To)
	}
	r.placeKeys(s)
	r.noteNewer(databases)
	r.note("%s They replace ALL of %s.", howToPlace, r.DataDir)
	return true
}

// take brings a folder of the new directory onto the node's disk, before anything is moved aside for it.
// It reports whether what has to give way can be moved.
func (r *restore) take(s *check.Script, folder string, replaced ...string) bool {
	for _, path := range replaced {
		own, err := os.Lstat(path)
		if parent, _ := os.Stat(filepath.Dir(path)); err == nil && parent != nil && !node.SameDisk(own, parent) {
			r.note("%s is a mount point, which no lines can move aside. Restore each database with --database, "+
				"or stop the node and exchange the contents yourself.", path)
			return false
		}
	}
	if log := controldb.LogPath(node.Dir(r.To).ControlDB()); paths.Exists(log) { // a second node may run there
		s.Guard("[ -f %s ] && { ! command -v flock > /dev/null || flock -n %[1]s true; }", s.Name(log))
	}
	s.Do(`mv %s "$backup/new"`, s.Name(folder))
	if owner := r.nodeOwner(); owner != "" {
		s.Do(`chown -R %s "$backup/new"`, owner)
	}
	return true
}

// nodeOwner gives the owner of the node's directory if the copy has another, as a backup from elsewhere may, or "".
func (r *restore) nodeOwner() string {
	ofCopy, copyErr := os.Stat(r.To)
	if ofNode, err := os.Stat(string(r.DataDir)); err == nil && copyErr == nil {
		user, group := node.Owner(ofNode)
		if other, _ := node.Owner(ofCopy); user != 0 && user != other { // a new mount point is root's
			return fmt.Sprint(user, ":", group)
		}
	}
	return ""
}

// noteNewer says what the node has that the new directory lacks.
func (r *restore) noteNewer(databases map[string]controldb.Database) {
	var newer []string
	for _, id := range slices.Sorted(maps.Keys(databases)) {
		d, end := databases[id], lastCall(r.ctx, segmentsOf(r.DataDir.Replica(id)))
		held := cmp.Or(r.Copy.Database(d.Identity), new(check.Database))
		if end.Size > 0 && (held.LastTransaction == nil || end.Next()-1 != *held.LastTransaction || id != held.Replica) {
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
