package check

import (
	"strings"

	"golang.org/x/mod/semver"
)

// This file has all that differs between the releases that sidenote knows. The rules were read from their source.
const oldestRelease, newestRelease release = "1.0.0", "2.14.0"

// A trait is something that a node does from some release on.
type trait release

const (
	findsEndByIndex          trait = "1.1.0"
	toleratesShortCommit     trait = "1.1.0"
	passesOverBadSnapshots   trait = "1.2.0"
	panicsAfterShortReplay   trait = "2.0.4"
	resumesCompressedSegment trait = "2.1.0"
	replacesFilesByRename    trait = "2.2.0"
	dropsEmptySegments       trait = "2.3.0"
	locksNewSegments         trait = "2.3.0"
	indexesAfterSync         trait = "2.3.0"
	readsLogFormat           trait = "2.3.0"
	cutsStubs                trait = "2.4.0"
	panicsOnLoneStub         trait = "2.7.1"
	countsFailedOpens        trait = "2.7.1"
	countsScheduledCalls     trait = "2.8.0"
	// The engine of 2.9.0 to 2.11.0 is not published. These two traits only make sidenote look closer at the files.
	logsEachSequenceValue   trait = "2.9.0"
	logsSchemasFirst        trait = "2.9.0" // so that the module is in transaction 1
	opensSegmentsForWriting trait = "2.12.0"
)

// settings are the keys of config.toml whose wrong value ends the node. It ignores unknown keys.
var settings = []struct {
	since trait
	table string
	kind  kind
	keys  []string
}{
	{"1.0.0", "certificate-authority", aPath, []string{"jwt-priv-key-path", "jwt-pub-key-path"}},
	{"1.0.0", "logs", aLevel, []string{"level"}},
	{"1.0.0", "logs", aTextList, []string{"directives"}},
	{"1.3.0", "websocket", aDuration, []string{"ping-interval", "idle-timeout", "close-handshake-timeout"}},
	{"1.4.0", "websocket", aPositive, []string{"incoming-queue-length"}},
	{"2.2.0", "v8-heap-policy", aCount, []string{"heap-check-request-interval", "heap-limit-mb"}},
	{"2.2.0", "v8-heap-policy", aDurationOrCount, []string{"heap-check-time-interval"}},
	{"2.2.0", "v8-heap-policy", aFraction, []string{"heap-gc-trigger-fraction", "heap-retire-fraction"}},
	{"2.3.0", "wasm", aPositive, []string{"procedure-instance-pool-size"}},
	{"2.3.0", "v8", aPositive, []string{"procedure-instance-pool-size"}},
	{readsLogFormat, "commitlog", aByte, []string{logFormatKey}},
	{"2.3.0", "commitlog", aPositive, []string{"max-segment-size", "offset-index-interval-bytes", "offset-interval-bytes"}},
	{"2.3.0", "commitlog", aSwitch, []string{"offset-index-require-segment-fsync", "offset-index-require-fsync"}},
	{"2.3.0", "commitlog", aSwitch, []string{"preallocate-segments"}},
	{"2.3.0", "commitlog", aPositive, []string{"write-buffer-size"}},
	{"2.12.0", "module-http", aSwitch, []string{"enabled"}},
}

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

func (r release) standing() standing {
	switch {
	case !r.valid(), r.compare(oldestRelease) < 0:
		return unknownRelease
	case r.compare(newestRelease) <= 0:
		return knownRelease
	case r.major() == newestRelease.major():
		return laterRelease
	}
	return unknownRelease
}

// has takes a release that is not known for the newest.
func (r release) has(t trait) bool { return r.standing() != knownRelease || r.compare(release(t)) >= 0 }
