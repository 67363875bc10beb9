package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
)

// readControlDB reads again if a write may have passed for damage.
func (c *round) readControlDB() error {
	for tries := 1; ; tries++ {
		stamp := c.dir.DatabasesStamp()
		contents, err := controldb.Read(c.dir.ControlDB())
		c.control = cmp.Or(contents, &controldb.Contents{})
		if err != nil || len(contents.Damage) == 0 || stamp == c.dir.DatabasesStamp() || tries == 3 {
			return err
		}
	}
}

func (c *round) checkControlDB(readErr error) {
	if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
		c.unreadable(readErr)
		c.cannotTell("No database was checked, because the control database could not be read.")
		return
	}
	if c.control.Malformed > 0 {
		c.cannotTell("The control database has %s in an unknown format.", text.Count(c.control.Malformed, "record"))
	}
	if len(c.control.Damage) > 0 {
		c.findControlDamage()
	}
	unreferenced := c.listUnreferenced()
	var bytes int64
	var names []string
	for _, replica := range unreferenced {
		bytes, names = bytes+replica.Bytes, append(names, replica.Replica)
	}
	what := fmt.Sprintf("%s (%s) with %s", text.Count(len(names), "replica"), text.List(names), text.Bytes(bytes))
	switch {
	case len(unreferenced) == 0, c.usesDeletedFile(""):
	case readErr != nil:
		c.find(ControlDBMissing, c.dir.ControlDB(), "It is not there, so nothing refers to %s.", what)
	case !c.control.Used && len(c.control.Damage) == 0:
		c.find(ControlDBMissing, c.dir.ControlDB(), "It has never held a database, so nothing refers to %s.", what)
	case len(c.Databases) == 0:
		c.find("check-unreferenced-replicas", c.dir.Replicas(), "No database refers to %s.", what)
	default:
		return
	}
	c.part.Unreferenced = unreferenced
}

func (c *round) findControlDamage() {
	damage := c.control.Damage
	in := func(place controldb.Place) int {
		return slices.IndexFunc(damage, func(d controldb.Damage) bool { return d.Place == place })
	}
	var forgotten []string
	for _, database := range c.control.Databases {
		if database.Forgotten {
			forgotten = append(forgotten, database.Label())
		}
	}
	var effect string
	slug, worst := ControlDBDamaged, 0
	switch {
	case in(controldb.InRecovered) >= 0:
		worst = in(controldb.InRecovered)
		effect = "The node exits at its next start, and may erase the records behind the damage."
		c.part.Node.NextStart = Exits
	case in(controldb.InTail) >= 0:
		worst, effect = in(controldb.InTail), "The next start erases every record from there on, without a word."
		if len(forgotten) > 0 {
			effect += " Then it no longer knows " + text.List(forgotten) + "."
		}
	default:
		slug, effect = "check-control-db-old-damage", "That is in an older part, which the node may or may not need."
		c.cannotTell("The next start is unknown: the node may need the damaged part of the control database.")
	}
	f := c.find(slug, damage[worst].Path, "It is damaged at byte %s. %s", text.Number(damage[worst].Position), effect)
	if slices.ContainsFunc(damage, func(d controldb.Damage) bool { return !d.Flipped }) {
		c.part.skip(Undecided, "", "The damaged bytes of the control database may have listed more databases.")
	} else if !c.NoRecoveries {
		s := NewScript(c.ctx, c.dir)
		s.backUp(damage[0].Path)
		for _, d := range damage {
			s.patch(d.Path, commitlog.Patch{Position: d.Position, Data: []byte{d.Right}})
		}
		c.unreadable(f.offer(s, methodMend,
			"Put the flipped bit back. The record's own checksum confirms it. This loses nothing.", nil))
	}
}

func (c *round) listUnreferenced() (unreferenced []Unreferenced) {
	ids, err := c.dir.ReplicaIDs()
	c.unreadable(err)
	referenced, names := map[string]bool{}, map[string]string{}
	for _, database := range c.control.Databases {
		referenced[database.Replica], names[database.Identity] = true, database.Name()
	}
	if c.presence.State != node.Stopped { // a publish may have come since
		now, _ := c.dir.Databases() // the first reading has told of any error
		for id := range now {
			referenced[id] = true
		}
	}
	for _, id := range ids {
		if referenced[id] {
			continue
		}
		path := c.dir.Replica(id)
		usage, err := c.measure(path)
		if err != nil {
			c.skip("The size of replica %s could not be measured: %v.", id, err)
		}
		identity := IdentityOf(path)
		unreferenced = append(unreferenced,
			Unreferenced{id, string(path), identity, names[identity], usage.Bytes, usage.lastWrite})
	}
	return unreferenced
}

// IdentityOf gives the identity in a replica's newest readable snapshot, or "".
func IdentityOf(replica node.Replica) string {
	snapshots, _ := snapshot.List(replica.Snapshots()) // measuring the replica has told of any error
	for _, s := range slices.Backward(snapshots) {
		if result, err := s.Identify(); err == nil && result.Identity != "" {
			return result.Identity
		}
	}
	return ""
}
