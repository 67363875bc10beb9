package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/order"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// The faults that the node itself can show. Its descriptors say nothing of the system's, so that one goes by slug.
const (
	diskFull         = "disk-full"
	tooManyOpenFiles = "too-many-open-files"
	commitlogMissing = "commitlog-missing"
	reducerSlow      = "reducer-slow"
)

// snapshotExists begins the slugs of the one warning that a database logs when its commitlog is gone.
const snapshotExists = "snapshot-exists-commitlog-may-be-gone"

// A claim is what an entry says that an observation could confirm or contradict.
type claim uint8

const (
	noClaim claim = iota
	claimsStart
	claimsStop
	claimsEnd // a crash or a failed start
	claimsShortage
	claimsHarm // to a database's files
	claimsDelay
)

func claimOf(e *annotator.Event) claim {
	switch {
	case e.InModule, e.Source.Kind == annotator.FromSidenote:
		return noClaim
	case e.Milestone == annotator.Start:
		return claimsStart
	case e.Milestone == annotator.Stop && !e.Bare:
		return claimsStop
	case IsFatal(e.Milestone), isOfFailedUnit(e):
		return claimsEnd
	case e.Fault == diskFull, e.Slug == tooManyOpenFiles:
		return claimsShortage
	case e.Severity == patterns.Critical && e.ReplicaPath != "", e.ClaimsDamage():
		return claimsHarm
	case e.Fault == reducerSlow:
		return claimsDelay
	default:
		return noClaim
	}
}

// writtenAt allows for a forged entry, which may have any time but follows a true one.
func writtenAt(e *annotator.Event) time.Time { return order.Later(e.Time, e.After) }

// isWriter reports whether the process that runs now is the one that wrote an entry.
func isWriter(o *check.Observation, e *annotator.Event) bool {
	return o.Node.State == node.Running && !o.Node.Started.IsZero() && writtenAt(e).After(o.Node.Started)
}

// corroborate holds an entry against the node as it was before and after. It gives the entry evidence,
// and takes back what the node contradicts. What could not be looked at keeps its severity. before may be nil.
func corroborate(e *annotator.Event, before, after *check.Observation) {
	pidFile := after.Node.PIDFileWritten
	switch claimOf(e) {
	case claimsStart:
		if !pidFile.IsZero() && e.Time.Sub(pidFile) > time.Minute { // a start writes that file first
			e.Milestone = ""
		}
	case claimsStop:
		if !pidFile.IsZero() && writtenAt(e).After(pidFile) && (after.Node.Answered || after.Node.State == node.Stopped) {
			e.Milestone = ""
		}
	case claimsEnd:
		corroborateEnd(e, before, after)
	case claimsShortage:
		corroborateShortage(e, before, after)
	case claimsHarm:
		corroborateHarm(e, after)
	case claimsDelay: // such an entry may name a victim, and the metrics name the culprit
		causes := slices.DeleteFunc(after.About(e.Database), func(f check.Finding) bool {
			return f.Slug != check.Frozen && f.Slug != check.ReducerSlow
		})
		if len(causes) > 0 && writtenAt(e).After(after.Node.Started) {
			confirm(e, causes)
			e.Function = causes[0].Reducer
		}
	}
}

func corroborateEnd(e *annotator.Event, before, after *check.Observation) {
	// No client can write to stderr alone, or in systemd's name.
	mayBeForged := isWriter(after, e) && e.Channel != annotator.Stderr && !e.Bare
	keptRunning := before != nil && after.Node.State == node.Running && before.Node.Started.Equal(after.Node.Started)
	if before != nil && after.Node.EndedInOrder(before.Node.Started, time.Time{}) {
		e.CountAsStop()
	}
	switch {
	case claimOf(e) != claimsEnd:
	case after.Node.State == node.Stopped && !after.LogsOnly:
		show(e, annotator.Present, "The node is not running.")
	case e.Milestone == annotator.FailedStart && (mayBeForged || keptRunning):
		doubt(e, "The node was running before this, and still is. Another process may have failed to start.")
	case mayBeForged:
		disprove(e, "The process that logged this is still running.")
	case after.Node.State == node.Running:
		show(e, annotator.Absent, "The node is running.")
	}
}

func corroborateShortage(e *annotator.Event, before, after *check.Observation) {
	space, descriptors := after.Node.Space, after.Node.Descriptors
	isAmple := func(o *check.Observation) bool { return o.Node.Space.Ample() }
	detail := fmt.Sprintf("The disk of %s has %s free.", after.Node.DataDir, text.Bytes(space.Free))
	if e.Slug == tooManyOpenFiles {
		isAmple = func(o *check.Observation) bool { return o.Node.Descriptors.Limit > 0 && !o.Node.Descriptors.Low() }
		detail = fmt.Sprintf("The node has %s open, of at most %s.",
			text.Count(descriptors.Count, "descriptor"), text.Number(descriptors.Limit))
	} else if space.OutOfInodes {
		detail = fmt.Sprintf("The disk of %s has no inode left.", after.Node.DataDir)
	}
	switch {
	case e.Fault == diskFull && space.Full():
		show(e, annotator.Present, detail)
	case !isAmple(after):
	case e.Severity == patterns.Critical && before != nil && isAmple(before) && isWriter(before, e) && isWriter(after, e):
		doubt(e, detail)
	default:
		show(e, annotator.Absent, detail)
	}
}

// databasesOf gives the database that an entry names, or all if it names none that exists.
func databasesOf(e *annotator.Event, o *check.Observation) []check.Database {
	if d := o.Database(e.Database); d != nil {
		return []check.Database{*d}
	}
	return o.Databases
}

func corroborateHarm(e *annotator.Event, o *check.Observation) {
	databases := databasesOf(e, o)
	var causes []check.Finding
	isSound, isHarmed := len(databases) > 0, false
	for i := range databases {
		d := &databases[i]
		isSound = isSound && d.Sound
		for _, f := range aboutFiles(o, d.Identity) {
			if isHarmed = isHarmed || f.Severity >= patterns.Error; explains(&f, d, e) {
				causes = append(causes, f)
			}
		}
	}
	named := o.Database(e.Database)
	switch {
	case len(causes) > 0:
		confirm(e, causes)
	case named != nil && strings.HasPrefix(e.Slug, snapshotExists):
		// A new database whose first commit fills a segment writes its first snapshot twice.
		harmCameLater := isHistory(e, named) && named.Emptied.IsZero()
		if (!isHarmed || harmCameLater) && o.Covers(named.Identity) && hasJustWrittenSnapshot(o, named, e) {
			excuseSnapshot(e)
		}
	case !e.ClaimsDamage():
	case isSound && isWriter(o, e) && e.Severity == patterns.Critical:
		disprove(e, "The files are sound, and the process that logged this is still running.")
	case isSound:
		show(e, annotator.Absent, "The files are sound now.")
	case named != nil && isHarmed && (named.NextStart == check.Empty || isHistory(e, named)):
		show(e, annotator.Absent, "What the files show now came later.")
	}
}

// hasJustWrittenSnapshot reports whether a database wrote its first snapshot just before an entry, and in the same run.
func hasJustWrittenSnapshot(o *check.Observation, d *check.Database, e *annotator.Event) bool {
	inThisRun := isWriter(o, e) && d.FirstSnapshot.After(o.Node.Started)
	inFirstLaunch := len(d.Launches) > 0 && d.FirstSnapshot.After(d.Launches[0]) &&
		(len(d.Launches) == 1 || d.Launches[1].After(e.Time))
	return e.Time.Sub(d.FirstSnapshot) < time.Minute && (inThisRun || inFirstLaunch)
}

// isHistory reports whether a database has been written to since an entry, and so has opened.
func isHistory(e *annotator.Event, d *check.Database) bool {
	return !writtenAt(e).IsZero() && d.LastWrite.Sub(writtenAt(e)) > time.Second
}

// explains reports whether a finding shows the harm that an entry tells of, and not a later one.
func explains(f *check.Finding, d *check.Database, e *annotator.Event) bool {
	switch {
	case f.Severity < patterns.Error, f.Slug == check.DatabaseFailing, f.Severity == patterns.Critical && isHistory(e, d):
		return false
	case e.ClaimsDamage():
		return f.Fault != commitlogMissing
	default:
		return e.Fault == f.Fault || e.Fault == commitlogMissing ||
			f.Severity == patterns.Critical && (d.NextStart == check.Refuses || d.NextStart == check.KillsNode)
	}
}

func show(e *annotator.Event, state annotator.EvidenceState, detail string) {
	e.Evidence = &annotator.Evidence{State: state, Detail: detail}
}

// confirm gives an entry what the files show. One that names no database gets it only if a single one is harmed.
func confirm(e *annotator.Event, findings []check.Finding) {
	f := slices.MaxFunc(findings, func(a, b check.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	show(e, annotator.Present, f.Detail)
	if f.Path != "" {
		e.Evidence.Detail += " The file is " + f.Path + "."
	}
	// The files know better what is wrong than one of the several lines that the node logs about it.
	e.Group, e.Title, e.Cause, e.Fix = groupOf(&f), f.Title, f.Cause, eventOf(&f).Fix
	if !slices.ContainsFunc(findings, func(other check.Finding) bool { return other.Database != f.Database }) {
		e.Database, e.DatabaseName, e.Replica = f.Database, f.DatabaseName, f.Replica
	}
}

// doubt lowers an entry that the node speaks against. It keeps its advice, since it may yet be true.
func doubt(e *annotator.Event, detail string) {
	show(e, annotator.Absent, detail)
	e.Title = "Not confirmed: " + TitleOf(e)
	e.Severity, e.Milestone, e.Group = patterns.Warning, "", annotator.GroupOf("disproved", e.Group)
}

func disprove(e *annotator.Event, detail string) {
	title := "A false alarm: " + TitleOf(e)
	doubt(e, detail)
	e.Title, e.Cause, e.Upgrade = title, "", ""
	e.Fix = "Nothing needs doing: the node disproves this entry. " + detail +
		" A client can get such text into the log, as with a line break in a query."
}

func excuseSnapshot(e *annotator.Event) {
	doubt(e, "The node had just written this snapshot itself, and the files show no loss.")
	e.Severity, e.Cause, e.Upgrade = patterns.Info, "", ""
	e.Title = "A new database tried to write its first snapshot twice"
	e.Fix = "Nothing needs doing. This happens when the module is larger than `max-segment-size`."
}
