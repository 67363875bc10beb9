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
func RunningDirs() []Dir { return runningDirs("/proc") }

func usualDirs() []Dir {
	if runtime.GOOS == "windows" {
		return []Dir{Dir(filepath.Join(os.Getenv("LocalAppData"), "SpacetimeDB")).Below()}
	}
	var dirs []Dir
	if home, err := os.UserHomeDir(); err == nil || os.Getenv("XDG_DATA_HOME") != "" {
		share := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
		dirs = append(dirs, Dir(filepath.Join(share, "spacetime")).Below())
	}
	return append(dirs, "/stdb/data", "/home/spacetime/.local/share/spacetime/data")
}

func find(proc string, usual []Dir) (Dir, error) {
	looked := []string{"running spacetimedb-standalone processes"}
	among := func(dirs []Dir) (found []string) {
		for _, d := range dirs {
			switch dir, err := string(d), d.Used(); {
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
func runningDirs(proc string) (dirs []Dir) {
	commands, _ := filepath.Glob(filepath.Join(proc, "[0-9]*", "cmdline")) // the pattern is valid
	for _, command := range commands {
		line, _ := os.ReadFile(command) // the process may have ended
		p := Process{folder: filepath.Dir(command), args: strings.Split(string(line), "\x00")}
		if filepath.Base(p.args[0]) == "spacetimedb-standalone" && filepath.IsAbs(p.dataDir()) {
			dirs = append(dirs, Dir(p.dataDir()))
		}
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
