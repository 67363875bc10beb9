package incident

import "sidenote/annotator"

// A damageAge says how old the damage to a commitlog is that an entry tells of.
type damageAge uint8

const (
	oldDamage     damageAge = iota + 1 // an earlier start met it too
	undatedDamage                      // replay met it, and no start in these logs found it
	newDamage                          // found at this start, or it kept the database from opening
)

func (a damageAge) String() string { return [...]string{"", "old", "undated", "new"}[a] }

// The tags of the records that tell of damage. A node logs the first once, when it
// finds damage at the end of a commitlog. It logs the second, which names no
// database, whenever replay passes that place: at that start and at each later one.
const (
	foundTag  = "damage-found"
	passedTag = "damage-passed"
)

// maxDamages bounds the kinds of damage that are remembered.
const maxDamages = 1000

// damages remembers the damage that starts have met, by host and by fault.
type damages map[[2]string]*damage

// A damage is all places in a node's commitlogs that have one fault.
type damage struct {
	places int
	// sole is the entry that found the damage, if all places are in one database.
	sole *entry

	// These are about the node's latest run.
	start    *Moment
	passed   int      // the places that replay has passed
	unpassed []*entry // the places that were found, and that replay has yet to pass
}

// date tells new damage from old, among entries in order of time.
func (ds damages) date(entries []*entry, t *timeline) {
	for _, e := range entries {
		if !e.ClaimsDamage() || e.Milestone != "" || e.InModule {
			continue
		}
		found, passed := e.hasTag(foundTag), e.hasTag(passedTag)
		if !found && !passed { // it keeps the database from opening
			e.damage = newDamage
			continue
		}
		if passed && e.echoOf != nil && !e.original().hasTag(foundTag) {
			continue
		}
		start, previousEnd := t.runAt(e)
		d := ds.of(e, start)
		if passed {
			d.pass(e)
			continue
		}
		d.find(e)
		if previousEnd != nil && previousEnd.Kind == annotator.Crash {
			e.blame(previousEnd)
		}
	}
}

// detach lets the damages outlast a batch.
func (ds damages) detach() {
	for _, d := range ds {
		if d.sole != nil {
			d.sole = d.sole.detached()
		}
		for i, e := range d.unpassed {
			d.unpassed[i] = e.original().detached()
		}
	}
}

func (ds damages) of(e *entry, start *Moment) *damage {
	key := [2]string{e.log.host, e.Fault}
	if len(ds) > maxDamages {
		clear(ds)
	}
	d := ds[key]
	if d == nil {
		d = &damage{}
		ds[key] = d
	}
	if d.start != start {
		d.start, d.passed, d.unpassed = start, 0, nil
	}
	return d
}

func (d *damage) find(e *entry) {
	d.places++
	if d.places == 1 {
		d.sole = e
	} else if d.sole != nil && d.sole.group != e.group {
		d.sole = nil
	}
	e.damage = newDamage
	if len(d.unpassed) < neighbours {
		d.unpassed = append(d.unpassed, e)
	}
}

func (d *damage) pass(e *entry) {
	d.passed++
	switch {
	case len(d.unpassed) > 0:
		if e.echoOf == nil {
			e.echo(d.unpassed[0])
		}
		d.unpassed = d.unpassed[1:]
	case d.passed <= d.places || d.start == nil && d.places > 0: // without starts, runs cannot be told apart
		e.damage = oldDamage
		if d.sole != nil {
			e.takeGroup(d.sole)
		}
	default:
		e.damage, d.places, d.sole = undatedDamage, d.places+1, nil
	}
}
