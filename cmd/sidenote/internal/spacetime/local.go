package spacetime

import (
	"net"
	"slices"
	"strings"

	"sidenote/internal/node"
)

// isLocal reports whether the target's server is on this machine.
func (t target) isLocal() bool {
	if t.URL == nil {
		return false
	}
	ip := net.ParseIP(t.URL.Hostname())
	return t.URL.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// replicas gives the folders that may hold a local target's database: the replica of the node that listens on the
// target's port or, where processes cannot be seen, each replica of that name in the usual data directories.
func (c Command) replicas(t target) (replicas []node.Replica) {
	dirs := node.RunningDirs()
	if root := c.flags["root-dir"]; root != "" {
		dirs = append(dirs, node.Dir(root).Below())
	}
	for _, dir := range c.DataDirs {
		dirs = append(dirs, node.Dir(dir))
	}
	if dir, err := node.Find(); err == nil {
		dirs = append(dirs, dir)
	}
	name := strings.ToLower(t.Database.Value)
	for _, dir := range dirs {
		port := portOf(dir)
		if port != "" && port != t.URL.Port() {
			continue
		}
		databases, _ := dir.Databases() // what cannot be read holds none
		for id, database := range databases {
			if database.Identity != strings.TrimPrefix(name, "0x") && !slices.Contains(database.Names, name) {
				continue
			}
			if port != "" {
				return []node.Replica{dir.Replica(id)}
			}
			replicas = append(replicas, dir.Replica(id))
		}
	}
	return replicas
}

// portOf gives the port on which a directory's node listens, or "" if that cannot be seen.
func portOf(dir node.Dir) string {
	process := dir.Presence().Process
	if process == nil {
		return ""
	}
	address, _ := process.URL() // on an error the address is "", which has no port
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(address, "http://"))
	return port
}
