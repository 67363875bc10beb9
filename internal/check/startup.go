package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/paths"
)

// checkStartup looks for what ends the node before it listens.
func (c *round) checkStartup() {
	if c.isReadOnly(string(c.dir)) {
		c.exits(readOnly, string(c.dir), "Its file system is mounted read-only.")
	}
	c.checkPaths()
	c.checkPermissions()
	c.checkMetadata()
	config, err := node.ReadTOML(c.dir.Config())
	switch {
	case errors.Is(err, node.ErrSyntax):
		c.exits("check-config-broken", c.dir.Config(), "%v.", err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		c.unreadable(err)
		c.cannotTell("")
		return
	}
	if problem := c.configProblem(config); problem != "" {
		c.exits("check-config-broken", c.dir.Config(), "%s.", problem)
	}
	if !c.IsCopy {
		c.checkKeys(config)
	}
}

// exits adds a finding that keeps the node from starting.
func (c *round) exits(slug, path, format string, args ...any) *Finding {
	c.part.Node.NextStart = Exits
	return c.find(slug, path, format, args...)
}

func (c *round) checkMetadata() {
	path := c.dir.Metadata()
	metadata, err := node.ReadTOML(path)
	version, _ := metadata["version"].(string)
	edition, hasEdition := metadata["edition"].(string)
	installed := release(c.dir.InstalledVersion())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, node.ErrSyntax):
		c.exits("check-metadata-broken", path, "%v.", err)
	case err != nil:
		c.unreadable(err)
		c.cannotTell("")
	case len(metadata) == 0:
		s := NewScript(c.ctx, c.dir)
		s.expect(path)
		s.SetAside(path)
		f := c.exits("check-metadata-broken", path, "The file is empty.")
		c.unreadable(f.offer(s, methodSetAside, "Set the empty file aside, so that the node writes a new one. "+
			"This loses nothing, but the node cannot tell then whether it is older than its data.", nil))
	case !release(version).valid() || !hasEdition:
		c.exits("check-metadata-broken", path, "It lacks a valid version or an edition.")
	case edition != "standalone":
		c.exits("check-version-refused", path, "It is of the edition %q, and not of a standalone node.", edition)
	case installed.valid() && c.standing() != unknownRelease && !installed.opens(release(version)):
		c.exits("check-version-refused", path, "Version %s has run here, and %s is installed.", version, installed)
	case !installed.valid() && c.presence.State != node.Running:
		c.skip("The installed version is not known, so sidenote assumes that %s will start next.", version)
	}
}

// checkKeys looks only at whether the two files are there for the node's user.
func (c *round) checkKeys(config map[string]any) {
	keys, known := c.dir.Keys(c.presence.Process, config)
	if !known {
		c.skip("Nothing here says where the node's signing keys are.")
		return
	}
	var absent, barred []string
	for _, path := range []string{keys.Private, keys.Public} {
		switch _, err := os.Stat(path); {
		case node.Masked(path):
			c.skip("The node's signing keys are hidden from sidenote.")
			return
		case errors.Is(err, fs.ErrNotExist):
			absent = append(absent, path)
		case c.user.Denied(filepath.Dir(path), node.Search):
			barred = append(barred, filepath.Dir(path))
		case err != nil:
			c.skip("The node's signing keys could not be checked: %v.", err)
			return
		case c.user.Denied(path, node.Read):
			barred = append(barred, path)
		}
	}
	switch {
	case len(barred) == 2 && !c.user.Denied(orParent(filepath.Dir(keys.Private), node.Write|node.Search)) &&
		c.has(replacesFilesByRename):
		c.find("check-keys-missing", barred[0], "%s It can read neither key, and so replaces both.",
			c.denial(barred[0]))
	case len(barred) > 0:
		c.exits("check-node-permission-denied", barred[0], "%s", c.denial(barred[0]))
	case len(absent) == 1:
		c.exits("check-half-key-pair", absent[0], "This key is missing, and the other one is there.")
	case len(absent) == 2 && len(c.control.Databases) > 0:
		c.find("check-keys-missing", absent[0], "Neither this key nor its public half is there.")
	}
}

// checkPaths looks for obstructions, such as a file where the node needs a folder.
func (c *round) checkPaths() {
	check := func(obstruction func(string) node.Obstruction, all ...string) {
		for _, path := range all {
			switch found := obstruction(path); {
			case found == node.DanglingLink && c.presence.State == node.Running:
				c.skip("%s links to something that sidenote cannot see.", path)
			case found != "":
				c.exits("check-node-path-unusable", path, "This is %s.", found)
			}
		}
	}
	check(node.FolderObstruction, c.dir.Logs(), c.dir.ControlDB(),
		controldb.BlobsPath(c.dir.ControlDB()), c.dir.Programs())
	check(node.FileObstruction, c.dir.Log(), c.dir.PIDFile(), controldb.LogPath(c.dir.ControlDB()))
	if !c.has(replacesFilesByRename) {
		check(node.FileObstruction, c.dir.Config(), c.dir.Metadata())
	}
}

func (c *round) checkPermissions() {
	const change = node.Read | node.Write | node.Search
	type need struct {
		path   string
		access fs.FileMode
	}
	needs := []need{
		{string(c.dir), node.Search}, {c.dir.Config(), node.Read}, {c.dir.PIDFile(), node.Read | node.Write},
		{c.dir.Metadata(), node.Read | node.Write}, {c.dir.ControlDB(), change},
		{controldb.LogPath(c.dir.ControlDB()), node.Read | node.Write}, {c.dir.Programs(), 0},
	}
	if c.has(replacesFilesByRename) {
		needs[0].access, needs[3].access = change, node.Read
	}
	if paths.Exists(c.dir.Logs()) { // without it, the node may not log to disk
		needs = append(needs, need{c.dir.Logs(), node.Search}, need{c.dir.Log(), node.Write})
	}
	for _, path := range controldb.OtherFiles(c.dir.ControlDB()) {
		needs = append(needs, need{path, node.Read})
	}
	for _, n := range needs {
		if path, access := orParent(n.path, n.access); c.user.Denied(path, access) {
			c.exits("check-node-permission-denied", path, "%s", c.denial(path))
			return
		}
	}
}

// orParent gives a path and the access to it, or, if the path does not exist, the parent in which it must be made.
func orParent(path string, access fs.FileMode) (string, fs.FileMode) {
	for path != filepath.Dir(path) {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path, access = filepath.Dir(path), node.Write|node.Search
	}
	return path, access
}

// denial says why the node's user cannot use a path.
func (c *round) denial(path string) string {
	detail := fmt.Sprintf("The node runs as %s (%s)", c.user, c.userEvidence)
	if info, err := os.Stat(path); err == nil {
		owner, _ := node.Owner(info)
		detail += fmt.Sprintf(", but this belongs to %s and has the mode %03o", node.User{ID: owner},
			info.Mode().Perm())
	}
	return detail + "."
}

// isReadOnly goes by sidenote's own mounts only while no node shows that it has others.
func (c *round) isReadOnly(path string) bool {
	return node.ReadOnly(path, c.status.State == node.Stopped || c.status.State == node.Unknown && !c.status.Answered)
}
