//go:build unix

package realnode

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/mod/semver"
)

// The releases that fixes are tried on. The old one is for wordings that the new one no longer has.
// A later release tries the new one's fixes, but no step counts as tried by that.
const newRelease, oldRelease = "2.8.3", "1.2.0"

// A bench holds what all sites of one trial share.
type bench struct {
	binary, release     string // the node's
	sidenote, spacetime string
	module              []byte
	cargoTarget         string
	clientOrigin        string // has the npm packages, the module with items, and its bindings
	later               bool   // than newRelease

	test    *testing.T
	origins map[layout]*site
}

// A layout is how a site's commitlog is divided.
type layout int

const (
	oneSegment   layout = iota // and no snapshot but the empty first one, so that a start reads every commit
	manySegments               // with a snapshot at each
)

const tinySegments = infoLogs + "[commitlog]\nmax-segment-size = 8192\n"

func newBench(t *testing.T) *bench {
	binary := os.Getenv("SIDENOTE_NODE")
	if binary == "" {
		t.Skip("set SIDENOTE_NODE to the path of an installed spacetimedb-standalone to run this trial")
	}
	version, err := exec.Command(binary, "--version").Output()
	must(t, err)
	release := string(regexp.MustCompile(`\d+\.\d+\.\d+`).Find(version))
	later := semver.Compare("v"+release, "v"+newRelease) > 0
	if later {
		release = newRelease
	} else if release != newRelease && release != oldRelease {
		t.Skipf("fixes are tried on %s or later and on %s, and this is %s", newRelease, oldRelease, version)
	}
	return &bench{
		binary: binary, release: release, later: later, sidenote: buildSidenote(t), spacetime: os.Getenv("SIDENOTE_NODE_CLI"),
		module: loadModule(t), test: t, origins: map[layout]*site{},
	}
}

// site gives a healthy site of its own, with the node stopped.
func (b *bench) site(t *testing.T, l layout) *site {
	if b.origins[l] == nil {
		b.origins[l] = b.fill(newSite(t, b, b.test.TempDir()), l)
	}
	origin := b.origins[l]
	s := newSite(t, b, t.TempDir())
	s.owner = origin.owner
	s.sh("cp -a '" + origin.root + "'/. .")
	for _, dir := range []string{s.root, filepath.Dir(s.root)} {
		must(t, os.Chmod(dir, 0o755)) //nolint:gosec // the node may run as another user
	}
	return s
}

func (*bench) fill(s *site, l layout) *site {
	if l == manySegments {
		s.write("data/config.toml", tinySegments)
	}
	s.owner.token = s.newToken()
	s.publishWithSnapshotZero()
	s.writeNotes(1, backedUpRows)
	s.stopBetweenSnapshots()
	s.sh("cp -a data backup")
	s.writeNotes(backedUpRows+1, allRows)
	s.stopBetweenSnapshots()
	return s
}

// publishWithSnapshotZero publishes until the first snapshot is that of transaction 0, which races with the next ones.
// Without that snapshot, a database that has lost its commitlog logs no warning.
func (s *site) publishWithSnapshotZero() {
	for range 10 {
		s.publish("trial")
		s.node.await(func() bool { return s.logLine("Captured snapshot") != "" })
		if s.later || strings.Contains(s.logLine("Captured snapshot"), "at TX offset 0 ") {
			return
		}
		s.stop()
		s.sh("rm -r data/replicas data/control-db")
	}
	s.Fatalf("the node takes no snapshot of transaction 0:\n%s", read(s.T, s.path("stdout")))
}

// stopBetweenSnapshots leaves no snapshot locked, as a stop while the node writes or compresses one would.
func (s *site) stopBetweenSnapshots() {
	s.node.await(func() bool {
		locks, _ := filepath.Glob(s.path(replica + "/snapshots/*.lock")) // the pattern is sound
		return len(locks) == 0
	})
	s.stop()
}
