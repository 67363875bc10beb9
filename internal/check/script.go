package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
	"sidenote/internal/text"
)

// A Script is shell commands that change a data directory. They form one chain in a
// subshell: the first that fails ends it, and the user's own shell is left as it was.
type Script struct {
	// Live is set if the node may go on running meanwhile. Nothing is set aside then.
	Live bool

	ctx                    context.Context
	dir                    node.Dir
	guards, backups, steps []string
	err                    error
}

// NewScript begins a script for a data directory, which may be missing.
func NewScript(ctx context.Context, dir node.Dir) *Script { return &Script{ctx: ctx, dir: dir} }

// Name gives an absolute path as a word of the script, which runs in the data directory.
func (s *Script) Name(path string) string {
	if relative, err := filepath.Rel(string(s.dir), path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return text.ShellWord(path)
}

// Guard adds a command that must succeed before anything changes.
func (s *Script) Guard(format string, args ...any) {
	s.guards = append(s.guards, fmt.Sprintf(format, args...))
}

// Do adds a step. In it, $backup is a new folder for what is set aside, unless the script is [Script.Live].
func (s *Script) Do(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

// expect makes the script stop if a file has changed since the check.
func (s *Script) expect(path string) {
	sum, size, err := node.Checksum(s.ctx, path)
	if err != nil {
		s.err = err
	}
	s.Guard(`[ "$(cksum < %s)" = '%d %d' ]`, s.Name(path), sum, size)
}

// backUp comes before any change to a file. Changes are made in place, which keeps its owner and mode.
func (s *Script) backUp(path string) {
	s.expect(path)
	s.backups = append(s.backups, fmt.Sprintf(`cp -p %s "$backup/"`, s.Name(path)))
}

func (s *Script) patch(path string, patch commitlog.Patch) {
	target := fmt.Sprintf("of=%s bs=1 seek=%d conv=notrunc 2>/dev/null", s.Name(path), patch.Position)
	if patch.Data == nil {
		s.Do("dd if=/dev/zero count=%d %s", patch.Zeros, target)
	} else {
		s.Do("printf '%s' | dd %s", text.Octal(patch.Data), target)
	}
}

func (s *Script) edit(path string, size int64, edit commitlog.Edit) {
	s.backUp(path)
	for _, patch := range edit.Patches {
		s.patch(path, patch)
	}
	if edit.CutFrom < edit.CutTo {
		s.Do("dd if=/dev/null of=%s bs=1 seek=%d 2>/dev/null", s.Name(path), edit.CutFrom)
	}
	if edit.CutFrom < edit.CutTo && edit.CutTo < size {
		s.Do(`tail -c +%d "$backup"/%s >> %s`, edit.CutTo+1, text.ShellWord(filepath.Base(path)), s.Name(path))
	}
}

// SetAside moves files and folders to the backup.
func (s *Script) SetAside(all ...string) {
	for _, path := range all {
		step := fmt.Sprintf(`mv %s "$backup/"`, s.Name(path))
		if paths.Exists(path) && !slices.Contains(s.steps, step) {
			s.steps = append(s.steps, step)
		}
	}
}

func (s *Script) createSegment(replica node.Replica, first uint64, content []byte) {
	path := filepath.Join(replica.Commitlog(), commitlog.Name(first))
	s.Do("printf '%s' > %s", text.Octal(content), s.Name(path))
	s.SetOwner(path, "644", string(replica))
}

// putBack unpacks or copies a file to its place, where it appears only once it is whole.
func (s *Script) putBack(from, to, like string) {
	unpackers := map[string]string{".gz": "gzip -d", ".zst": "zstd -d", ".xz": "xz -d", ".bz2": "bzip2 -d"}
	s.expect(from)
	s.Do(`%s < %s > "$backup/new"`, cmp.Or(unpackers[filepath.Ext(from)], "cat"), s.Name(from))
	s.Do(`mv "$backup/new" %s`, s.Name(to))
	s.SetOwner(to, "644", like)
	s.SetAside(from)
}

// SetOwner gives a new file or folder a mode, and the owner of the folder like.
func (s *Script) SetOwner(path, mode, like string) {
	info, err := os.Stat(like)
	if err != nil {
		s.err = err
		return
	}
	user, group := node.Owner(info)
	s.Do("chown %d:%d %s && chmod %s %[3]s", user, group, s.Name(path), mode)
}

// AsidePrefix begins the names of the folders in which scripts keep what they replace.
const AsidePrefix = "sidenote-backup-"

// Lines gives the whole script, with advice for the case that it fails. The locks are held to its end,
// so that no node starts meanwhile. Windows gets no lines.
func (s *Script) Lines(advice string) ([]string, error) {
	if s.err != nil || runtime.GOOS == "windows" {
		return nil, s.err
	}
	dir, done := text.ShellWord(string(s.dir)), "echo Done."
	chain := []string{"cd " + dir}
	if !paths.Exists(string(s.dir)) {
		chain[0] = "mkdir -p " + dir + " && " + chain[0]
	}
	if !s.Live {
		chain = append(chain, fmt.Sprintf("{ [ ! -e %s ] || { exec 8< %[1]s && flock -n 8; }; }", s.Name(s.dir.PIDFile())))
		if log := controldb.LogPath(s.dir.ControlDB()); paths.Exists(log) {
			chain = append(chain,
				fmt.Sprintf("{ ! command -v flock > /dev/null || { exec 9< %s && flock -n 9; }; }", s.Name(log)))
		}
		s.Guard(`backup=%s$(date +%%Y%%m%%d-%%H%%M%%S)-$$ && mkdir -m 700 "$backup"`, AsidePrefix)
		done = `printf 'Done. The old files are in %s\n' "$PWD/$backup"`
	}
	whole := "( " + strings.Join(slices.Concat(chain, s.guards, s.backups, s.steps, []string{done}), " &&\n  ")
	return append(strings.Split(whole, "\n"), ") || { echo 'Not done. "+advice+"' >&2; false; }"), nil
}

// script turns a plan into commands.
func (r *replica) script(p *plan) *Script {
	s := NewScript(r.ctx, r.dir)
	log := r.path.Commitlog()
	s.Guard(`[ "$(ls %s 2>/dev/null | grep -c '%s$')" = %d ]`, s.Name(log), commitlog.SegmentSuffix, len(r.segments))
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
	s.SetAside(p.aside...)
	for _, g := range p.displaced {
		s.putBack(g.Path, filepath.Join(log, commitlog.Name(g.First)), string(r.path))
	}
	if p.base != nil {
		s.expect(p.base.ManifestPath())
		if !paths.Exists(log) {
			s.Do("mkdir %s", s.Name(log))
			s.SetOwner(log, "755", string(r.path))
		}
		s.createSegment(r.path, p.base.Transaction, commitlog.BlankSegment(p.base.Transaction))
		if p.base.Invalid {
			s.Do("mv %s %s", s.Name(p.base.Path),
				s.Name(filepath.Join(r.path.Snapshots(), snapshot.Name(p.base.Transaction))))
		}
	} else if p.method == methodCut && p.result.tail.segment.compressed { // or it would pass for an unfinished copy
		s.createSegment(r.path, p.result.end, []byte(commitlog.Header))
	}
	return s
}
