package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// A script is shell commands that change a data directory. They form one chain in a
// subshell: the first that fails ends it, and the user's own shell is left as it was.
type script struct {
	ctx                    context.Context
	dir                    node.Dir
	guards, backups, steps []string
	err                    error
}

// name gives a path as a word of the script, which runs in the data directory.
func (s *script) name(path string) string {
	relative, err := filepath.Rel(string(s.dir), path)
	if err != nil {
		s.err = err
	}
	return text.ShellWord(relative)
}

func (s *script) do(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

// expect makes the script stop if a file has changed since the check.
func (s *script) expect(path string) {
	sum, size, err := node.Checksum(s.ctx, path)
	if err != nil {
		s.err = err
	}
	s.guards = append(s.guards, fmt.Sprintf(`[ "$(cksum < %s)" = '%d %d' ]`, s.name(path), sum, size))
}

// backUp comes before any change to a file. Changes are made in place, which keeps its owner and mode.
func (s *script) backUp(path string) {
	s.expect(path)
	s.backups = append(s.backups, fmt.Sprintf(`cp -p %s "$backup/"`, s.name(path)))
}

func (s *script) patch(path string, patch commitlog.Patch) {
	target := fmt.Sprintf("of=%s bs=1 seek=%d conv=notrunc 2>/dev/null", s.name(path), patch.Position)
	if patch.Data == nil {
		s.do("dd if=/dev/zero count=%d %s", patch.Zeros, target)
	} else {
		s.do("printf '%s' | dd %s", text.Octal(patch.Data), target)
	}
}

func (s *script) edit(path string, size int64, edit commitlog.Edit) {
	s.backUp(path)
	for _, patch := range edit.Patches {
		s.patch(path, patch)
	}
	if edit.CutFrom < edit.CutTo {
		s.do("dd if=/dev/null of=%s bs=1 seek=%d 2>/dev/null", s.name(path), edit.CutFrom)
	}
	if edit.CutFrom < edit.CutTo && edit.CutTo < size {
		s.do(`tail -c +%d "$backup"/%s >> %s`, edit.CutTo+1, text.ShellWord(filepath.Base(path)), s.name(path))
	}
}

// setAside moves files and folders to the backup.
func (s *script) setAside(all []string) {
	for _, path := range all {
		step := fmt.Sprintf(`mv %s "$backup/"`, s.name(path))
		if paths.Exists(path) && !slices.Contains(s.steps, step) {
			s.steps = append(s.steps, step)
		}
	}
}

func (s *script) createSegment(replica node.Replica, first uint64, content []byte) {
	path := filepath.Join(replica.Commitlog(), commitlog.Name(first))
	s.do("printf '%s' > %s", text.Octal(content), s.name(path))
	s.setOwner(path, "644", string(replica))
}

// putBack unpacks or copies a file to its place, where it appears only once it is whole.
func (s *script) putBack(from, to, like string) {
	unpackers := map[string]string{".gz": "gzip -d", ".zst": "zstd -d", ".xz": "xz -d", ".bz2": "bzip2 -d"}
	s.expect(from)
	s.do(`%s < %s > "$backup/new"`, cmp.Or(unpackers[filepath.Ext(from)], "cat"), s.name(from))
	s.do(`mv "$backup/new" %s`, s.name(to))
	s.setOwner(to, "644", like)
	s.setAside([]string{from})
}

// setOwner gives a new file or folder a mode, and the owner of the folder like.
func (s *script) setOwner(path, mode, like string) {
	info, err := os.Stat(like)
	if err != nil {
		s.err = err
		return
	}
	user, group := node.Owner(info)
	s.do("chown %d:%d %s && chmod %s %[3]s", user, group, s.name(path), mode)
}

// lines gives the whole script. The locks are held to its end, so that no node starts meanwhile.
func (s *script) lines() ([]string, error) {
	if s.err != nil || runtime.GOOS == "windows" {
		return nil, s.err
	}
	chain := []string{
		"( cd " + text.ShellWord(string(s.dir)),
		fmt.Sprintf("{ [ ! -e %s ] || { exec 8< %[1]s && flock -n 8; }; }", s.name(s.dir.PIDFile())),
	}
	if log := controldb.LogPath(s.dir.ControlDB()); paths.Exists(log) {
		chain = append(chain,
			fmt.Sprintf("{ ! command -v flock > /dev/null || { exec 9< %s && flock -n 9; }; }", s.name(log)))
	}
	chain = slices.Concat(chain, s.guards,
		[]string{`backup=sidenote-backup-$(date +%Y%m%d-%H%M%S)-$$ && mkdir -m 700 "$backup"`},
		s.backups, s.steps)
	for i := range chain {
		chain[i] += " &&"
		if i > 0 {
			chain[i] = "  " + chain[i]
		}
	}
	return append(chain, `  printf 'Done. The backup is in %s\n' "$PWD/$backup"`,
		`) || { echo 'Not done. Stop the node, and run sidenote check again.' >&2; false; }`), nil
}

// commands turns a plan into a script.
func (r *replica) commands(p *plan) ([]string, error) {
	s := &script{ctx: r.ctx, dir: r.dir}
	log := r.path.Commitlog()
	s.guards = append(s.guards, fmt.Sprintf(`[ "$(ls %s 2>/dev/null | grep -c '%s$')" = %d ]`,
		s.name(log), commitlog.SegmentSuffix, len(r.segments)))
	for _, g := range p.view.segments {
		if !g.edit.IsZero() {
			s.edit(g.Path, g.Size, g.edit)
		}
	}
	// What a plan loses is counted from the last segment, so that segment must not have grown.
	if n := len(r.segments); n > 0 && !slices.ContainsFunc(p.view.segments, func(g *segment) bool {
		return g.First == r.segments[n-1].First && !g.edit.IsZero()
	}) {
		s.expect(r.segments[n-1].Path)
	}
	s.setAside(p.aside)
	for _, g := range p.displaced {
		s.putBack(g.Path, filepath.Join(log, commitlog.Name(g.First)), string(r.path))
	}
	if p.base != nil {
		s.expect(p.base.ManifestPath())
		if !paths.Exists(log) {
			s.do("mkdir %s", s.name(log))
			s.setOwner(log, "755", string(r.path))
		}
		s.createSegment(r.path, p.base.Transaction, commitlog.BlankSegment(p.base.Transaction))
		if p.base.Invalid {
			s.do("mv %s %s", s.name(p.base.Path),
				s.name(filepath.Join(r.path.Snapshots(), snapshot.Name(p.base.Transaction))))
		}
	} else if p.method == methodCut && p.result.tail.segment.compressed { // or it would pass for an unfinished copy
		s.createSegment(r.path, p.result.end, []byte(commitlog.Header))
	}
	return s.lines()
}
