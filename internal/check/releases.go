package check

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// A trait is something that a node does from some release on.
type trait uint32

const (
	findsEndByIndex trait = 1 << iota
	toleratesShortCommit
	passesOverBadSnapshots
	panicsAfterShortReplay
	resumesCompressedSegment
	replacesFilesByRename
	dropsEmptySegments
	locksNewSegments
	indexesAfterSync
	cutsStubs
	panicsOnLoneStub
	countsFailedOpens
	countsScheduledCalls
	logsEachSequenceValue
	logsSchemasFirst // so that the module is in transaction 1
	opensSegmentsForWriting
)

// releases has all that differs between releases, oldest first. The rules were read from their source.
// The last row is the newest release that sidenote knows.
var releases = []struct {
	version release
	gains   trait
	// settings are the new keys of config.toml whose wrong value ends the node. It ignores unknown keys.
	settings []setting
}{
	{"1.0.0", 0, []setting{
		{"certificate-authority", "jwt-priv-key-path", aPath}, {"certificate-authority", "jwt-pub-key-path", aPath},
		{"logs", "level", aLevel}, {"logs", "directives", aTextList},
	}},
	{"1.1.0", findsEndByIndex | toleratesShortCommit, nil},
	{"1.2.0", passesOverBadSnapshots, nil},
	{"1.3.0", 0, []setting{
		{"websocket", "ping-interval", aDuration}, {"websocket", "idle-timeout", aDuration},
		{"websocket", "close-handshake-timeout", aDuration},
	}},
	{"1.4.0", 0, []setting{{"websocket", "incoming-queue-length", aPositive}}},
	{"2.0.4", panicsAfterShortReplay, nil},
	{"2.1.0", resumesCompressedSegment, nil},
	{"2.2.0", replacesFilesByRename, []setting{
		{"v8-heap-policy", "heap-check-request-interval", aCount}, {"v8-heap-policy", "heap-limit-mb", aCount},
		{"v8-heap-policy", "heap-check-time-interval", aDurationOrCount},
		{"v8-heap-policy", "heap-gc-trigger-fraction", aFraction},
		{"v8-heap-policy", "heap-retire-fraction", aFraction},
	}},
	{"2.3.0", dropsEmptySegments | locksNewSegments | indexesAfterSync, []setting{
		{"wasm", "procedure-instance-pool-size", aPositive}, {"v8", "procedure-instance-pool-size", aPositive},
		{"commitlog", logFormatKey, aByte}, {"commitlog", "max-segment-size", aPositive},
		{"commitlog", "offset-index-interval-bytes", aPositive}, {"commitlog", "offset-interval-bytes", aPositive},
		{"commitlog", "offset-index-require-segment-fsync", aSwitch},
		{"commitlog", "offset-index-require-fsync", aSwitch},
		{"commitlog", "preallocate-segments", aSwitch}, {"commitlog", "write-buffer-size", aPositive},
	}},
	{"2.4.0", cutsStubs, nil},
	{"2.7.1", panicsOnLoneStub | countsFailedOpens, nil},
	{"2.8.0", countsScheduledCalls, nil},
	// The engine of 2.9.0 to 2.11.0 is not published. These two traits only make sidenote look closer at the files.
	{"2.9.0", logsEachSequenceValue | logsSchemasFirst, nil},
	{"2.12.0", opensSegmentsForWriting, []setting{{"module-http", "enabled", aSwitch}}},
	{"2.14.0", 0, nil},
}

var oldestRelease, newestRelease = releases[0].version, releases[len(releases)-1].version

// A release is a version of the node, without a "v".
type release string

// compare takes a hotfix for its base, where semantic versioning would put it before that.
func (r release) compare(other release) int {
	base, _, _ := strings.Cut(string(r), "-hotfix")
	return semver.Compare("v"+base, "v"+string(other))
}

func (r release) major() string { return semver.Major("v" + string(r)) }

func (r release) valid() bool {
	version := "v" + string(r)
	return semver.IsValid(version) && semver.Canonical(version)+semver.Build(version) == version
}

// opens reports whether this release starts on a directory in which another has run.
func (r release) opens(previous release) bool {
	if r.major() != previous.major() {
		return previous.major() == "v1" && r.major() == "v2"
	}
	return semver.Compare(semver.MajorMinor("v"+string(r)), semver.MajorMinor("v"+string(previous))) >= 0
}

// A standing says how far the rules hold for a release.
type standing uint8

const (
	unknownRelease standing = iota
	laterRelease            // than the newest, and of its major version
	knownRelease
)

// rules are those by which a start is judged. A release that is not known gets the newest release's.
type rules struct {
	release  release
	standing standing
	traits   trait
	settings []setting
}

func rulesOf(r release) rules {
	found := rules{release: newestRelease}
	switch {
	case !r.valid(), r.compare(oldestRelease) < 0:
	case r.compare(newestRelease) <= 0:
		found.release, found.standing = r, knownRelease
	case r.major() == newestRelease.major():
		found.standing = laterRelease
	}
	for _, row := range releases {
		if found.release.compare(row.version) >= 0 {
			found.traits, found.settings = found.traits|row.gains, slices.Concat(found.settings, row.settings)
		}
	}
	return found
}

func (r rules) has(t trait) bool { return r.traits&t != 0 }
