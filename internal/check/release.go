package check

import (
	"golang.org/x/mod/semver"
)

// The releases whose source the rules were taken from.
const (
	oldestRelease = "1.0.0"
	newestRelease = "2.8.3"
)

// A release is a version of the node, without a "v". Its methods say how its start differs from others'.
type release string

func (r release) since(version string) bool { return semver.Compare("v"+string(r), "v"+version) >= 0 }

func (r release) valid() bool {
	version := "v" + string(r)
	return semver.IsValid(version) && semver.Canonical(version)+semver.Build(version) == version
}

func (r release) known() bool {
	return r.valid() && r.since(oldestRelease) && release(newestRelease).since(string(r))
}

// opens reports whether this release starts on a directory in which another has run.
func (r release) opens(previous release) bool {
	this, other := "v"+string(r), "v"+string(previous)
	if semver.Major(this) != semver.Major(other) {
		return semver.Major(other) == "v1" && semver.Major(this) == "v2"
	}
	return semver.Compare(semver.MajorMinor(this), semver.MajorMinor(other)) >= 0
}

func (r release) findsEndByIndex() bool          { return r.since("1.1.0") }
func (r release) toleratesShortCommit() bool     { return r.since("1.1.0") }
func (r release) passesOverBadSnapshots() bool   { return r.since("1.2.0") }
func (r release) passesOverUnfinished() bool     { return r.since("1.2.0") }
func (r release) panicsAfterShortReplay() bool   { return r.since("2.0.4") }
func (r release) resumesCompressedSegment() bool { return r.since("2.1.0") }
func (r release) replacesFilesByRename() bool    { return r.since("2.2.0") }
func (r release) dropsEmptySegments() bool       { return r.since("2.3.0") }
func (r release) locksNewSegments() bool         { return r.since("2.3.0") }
func (r release) indexesAfterSync() bool         { return r.since("2.3.0") }
func (r release) cutsStubs() bool                { return r.since("2.4.0") }
func (r release) panicsOnLoneStub() bool         { return r.since("2.7.1") }
func (r release) countsFailedOpens() bool        { return r.since("2.7.1") }
