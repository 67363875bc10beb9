package node

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sidenote/internal/node/internal/raw"
	"sidenote/internal/paths"
)

// stat is what the system knows of a file beyond [fs.FileInfo].
type stat struct {
	device, inode uint64
	user, group   uint32
	// links counts its names. A folder has one.
	links int64
	// stored is the size of its blocks, and so leaves out the holes of a sparse file.
	stored int64
}

// A User is the account under which a node runs.
type User struct {
	ID     uint32
	Groups []uint32
	// Privileged is set if permissions do not bind it.
	Privileged bool
}

// String gives its name, or else its number.
func (u User) String() string {
	id := strconv.FormatUint(uint64(u.ID), 10)
	if account, err := user.LookupId(id); err == nil {
		return account.Username
	}
	return id
}

// Owner gives the ids of a file's user and group.
func Owner(info fs.FileInfo) (user, group uint32) { return statOf(info).user, statOf(info).group }

// IsSparse reports whether a file has holes, and SameDisk whether two files are on one file system.
func IsSparse(info fs.FileInfo) bool { return statOf(info).stored < info.Size() }
func SameDisk(a, b fs.FileInfo) bool { return statOf(a).device == statOf(b).device }

// The kinds of access, as bits of a mode.
const (
	Read   fs.FileMode = 4
	Write  fs.FileMode = 2
	Search fs.FileMode = 1
)

// Denied reports whether a file's owner and mode keep the user from this access.
// A file that is not there, cannot be seen or has an access control list denies nothing.
func (u User) Denied(path string, access fs.FileMode) bool {
	if u.Privileged {
		return false
	}
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	allowed := info.Mode()
	if owner, group := Owner(info); owner == u.ID {
		allowed >>= 6
	} else if slices.Contains(u.Groups, group) {
		allowed >>= 3
	}
	return allowed&access != access && !hasACL(path)
}

// Masked reports whether a path is hidden behind a mount without any permission, as by systemd's
// InaccessiblePaths. What is seen there says nothing about what the node sees.
func Masked(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err != nil || info.Mode().Perm() != 0 {
			continue
		}
		if parent, err := os.Stat(filepath.Dir(path)); err == nil && statOf(parent).device != statOf(info).device {
			return true
		}
	}
	return false
}

// serviceUnit is where SpacetimeDB's guide to self-hosting puts the node's unit.
const serviceUnit = "/etc/systemd/system/spacetimedb.service"

// User tells under which account the node runs or would run here, and how that is known. process may be nil.
func (d Dir) User(process *Process) (_ User, evidence string, _ error) {
	if process != nil {
		return process.User, "the user of its process", nil
	}
	if account, ok := d.userOfUnit(serviceUnit); ok {
		return userOf(account), "the user in " + serviceUnit, nil
	}
	info, err := os.Stat(string(d))
	if err != nil {
		return User{}, "", err
	}
	owner, group := Owner(info)
	found := User{ID: owner, Groups: []uint32{group}, Privileged: owner == 0}
	if account, err := user.LookupId(strconv.FormatUint(uint64(owner), 10)); err == nil {
		found = userOf(account)
	}
	return found, "the owner of the data directory", nil
}

// userOfUnit gives the user of a systemd unit that starts a node in this directory.
func (d Dir) userOfUnit(path string) (_ *user.User, ok bool) {
	unit, _ := raw.ReadFile(path, 1<<20) // most machines have none
	var name string
	var command []string
	for line := range strings.Lines(strings.ReplaceAll(string(unit), "\\\n", " ")) {
		switch key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) {
		case "User":
			name = strings.TrimSpace(value)
		case "ExecStart":
			command = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(value))
		}
	}
	dir := flagValue(command, "--data-dir")
	if root := flagValue(command, "--root-dir"); dir == "" && root != "" {
		dir = string(Dir(root).Below())
	}
	if !filepath.IsAbs(dir) || !paths.Same(dir, string(d)) {
		return nil, false
	}
	account, err := user.Lookup(name)
	if err != nil {
		account, err = user.LookupId(name)
	}
	return account, err == nil
}

func userOf(account *user.User) User {
	groups, _ := account.GroupIds() // its own group is enough
	id, _ := strconv.ParseUint(account.Uid, 10, 32)
	return User{ID: uint32(id), Groups: parseIDs(append(groups, account.Gid)), Privileged: id == 0}
}

func parseIDs(texts []string) (ids []uint32) {
	for _, text := range texts {
		if id, err := strconv.ParseUint(text, 10, 32); err == nil {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}
