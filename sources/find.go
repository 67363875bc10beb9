package sources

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
)

// FindDataDir finds the data directory of this machine's node: that of a running
// node if one is visible, or else the usual place that holds one. Its error says
// where it looked, or which directories there are to choose from.
func FindDataDir() (string, error) { return findDataDir("/proc", usualDataDirs()) }

func usualDataDirs() []string {
	if runtime.GOOS == "windows" {
		return []string{filepath.Join(os.Getenv("LocalAppData"), "SpacetimeDB", "data")}
	}
	var dirs []string
	if home, err := os.UserHomeDir(); err == nil || os.Getenv("XDG_DATA_HOME") != "" {
		dirs = append(dirs, filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "spacetime", "data"))
	}
	return append(dirs, "/stdb/data", "/home/spacetime/.local/share/spacetime/data")
}

func findDataDir(proc string, usual []string) (string, error) {
	looked := []string{"running spacetimedb-standalone processes"}
	among := func(dirs []string) (found []string) {
		for _, dir := range dirs {
			switch err := checkDataDir(dir); {
			case errors.Is(err, fs.ErrPermission):
				looked = append(looked, dir+" (permission denied)")
			case err != nil:
				looked = append(looked, dir)
			case !slices.ContainsFunc(found, func(other string) bool { return samePlace(dir, other) }):
				found = append(found, dir)
			}
		}
		return found
	}
	found := among(runningDataDirs(proc))
	if len(found) == 0 {
		found = among(usual)
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("found no node's data directory; looked at %s", strings.Join(looked, ", "))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("found the data directories of several nodes: %s", strings.Join(found, ", "))
	}
}

// checkDataDir returns nil if a node has run in dir.
func checkDataDir(dir string) (err error) {
	for _, name := range []string{"metadata.toml", "replicas", filepath.Join("logs", "spacetime-standalone.log")} {
		if _, err = os.Stat(filepath.Join(dir, name)); err == nil {
			break
		}
	}
	return err
}

func samePlace(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// runningDataDirs reads the nodes' command lines, which always name the directory.
func runningDataDirs(proc string) (dirs []string) {
	commands, _ := filepath.Glob(filepath.Join(proc, "[0-9]*", "cmdline")) // the pattern is valid
	for _, command := range commands {
		line, err := os.ReadFile(command)
		program, args, _ := strings.Cut(string(line), "\x00")
		_, rest, named := strings.Cut("\x00"+args, "\x00--data-dir")
		if err != nil || filepath.Base(program) != "spacetimedb-standalone" || !named || rest == "" {
			continue
		}
		dir, _, _ := strings.Cut(rest[1:], "\x00") // after "=" or the argument's end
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
