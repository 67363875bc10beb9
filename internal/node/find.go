package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sidenote/internal/paths"
)

// Find finds the data directory of this machine's node: that of a running node
// if one is visible, or else the usual place that holds one. Its error says
// where it looked, or which directories there are to choose from.
func Find() (Dir, error) { return find("/proc", usualDirs()) }

// RunningDirs gives the data directories of the running nodes that are visible, which they are only on Linux.
func RunningDirs() (dirs []Dir) {
	for _, dir := range runningDirs("/proc") {
		dirs = append(dirs, Dir(dir))
	}
	return dirs
}

func usualDirs() []string {
	if runtime.GOOS == "windows" {
		return []string{filepath.Join(os.Getenv("LocalAppData"), "SpacetimeDB", dataName)}
	}
	var dirs []string
	if home, err := os.UserHomeDir(); err == nil || os.Getenv("XDG_DATA_HOME") != "" {
		share := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
		dirs = append(dirs, filepath.Join(share, "spacetime", dataName))
	}
	return append(dirs, "/stdb/data", "/home/spacetime/.local/share/spacetime/data")
}

func find(proc string, usual []string) (Dir, error) {
	looked := []string{"running spacetimedb-standalone processes"}
	among := func(dirs []string) (found []string) {
		for _, dir := range dirs {
			switch err := Dir(dir).Used(); {
			case errors.Is(err, fs.ErrPermission):
				looked = append(looked, dir+" (permission denied)")
			case err != nil:
				looked = append(looked, dir)
			case !slices.ContainsFunc(found, func(other string) bool { return paths.Same(dir, other) }):
				found = append(found, dir)
			}
		}
		return found
	}
	found := among(runningDirs(proc))
	if len(found) == 0 {
		found = among(usual)
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("found no node's data directory; looked at %s", strings.Join(looked, ", "))
	case 1:
		return Dir(found[0]), nil
	default:
		return "", fmt.Errorf("found the data directories of several nodes: %s", strings.Join(found, ", "))
	}
}

// runningDirs reads the nodes' command lines, which always name the directory.
func runningDirs(proc string) (dirs []string) {
	commands, _ := filepath.Glob(filepath.Join(proc, "[0-9]*", "cmdline")) // the pattern is valid
	for _, command := range commands {
		line, err := os.ReadFile(command)
		args := strings.Split(string(line), "\x00")
		dir := flagValue(args[1:], "--data-dir")
		if err != nil || filepath.Base(args[0]) != "spacetimedb-standalone" || dir == "" {
			continue
		}
		if !filepath.IsAbs(dir) {
			cwd, err := os.Readlink(filepath.Join(filepath.Dir(command), "cwd"))
			if err != nil {
				continue
			}
			dir = filepath.Join(cwd, dir)
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// flagValue gives a flag's last value, as the node takes it. `spacetime start`
// passes its own defaults first, and then what the user typed.
func flagValue(args []string, flag string) (value string) {
	for i, arg := range args {
		if joined, ok := strings.CutPrefix(arg, flag+"="); ok {
			value = joined
		} else if arg == flag && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}
