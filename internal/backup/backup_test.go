//go:build unix

package backup_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"sidenote/internal/backup"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/test/nodetest"
)

// A site has a node with five segments of 20 transactions, each with a snapshot, and a place for backups.
type site struct {
	*nodetest.Node
	t          *testing.T
	shop       *nodetest.Database
	root, dest string
}

// onSite runs on a fake clock, so that no backup waits for its second.
func onSite(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, root: filepath.Join(t.TempDir(), "Ann's game")}
		s.Node, s.dest = nodetest.NewAt(t, s.path("data")), s.path("backups")
		s.shop = s.Publish("shop").Write(19)
		for range 4 {
			s.shop.Rotate().Write(20)
		}
		s.shop.Compress(0).Compress(20).CompressSnapshot(19)
		nodetest.WriteFile(t, s.path("config/id_ecdsa"), "private")
		nodetest.WriteFile(t, s.path("config/id_ecdsa.pub"), "public")
		test(t, s)
	})
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

func noProgress(func() (int64, int64)) func() { return func() {} }

func (s *site) must(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatal(err)
	}
}

// backUp also shows that the node is not changed.
func (s *site) backUp(o backup.Options) (*backup.Result, *check.Backup) {
	s.t.Helper()
	before := s.files(string(s.Dir))
	o.DataDir, o.Dest, o.Progress = s.Dir, s.dest, noProgress
	r, err := backup.Make(s.t.Context(), o)
	if s.must(err); !maps.Equal(before, s.files(string(s.Dir))) {
		s.t.Fatal("the node was changed")
	}
	return r, s.backups()[0]
}

func (s *site) backups() (all []*check.Backup) {
	for b, err := range check.BackupsIn(s.dest) {
		s.must(err)
		all = append(all, b)
	}
	return all
}

func (s *site) restore(from string, o backup.RestoreOptions) (*backup.Result, error) {
	nodetest.Remove(s.t, s.path("new"))
	o.From, o.To, o.Progress = from, s.path("new"), noProgress
	return backup.Restore(s.t.Context(), o)
}

// files gives the mode, time and content of each file below a folder.
func (s *site) files(folder string) map[string]string {
	files := map[string]string{}
	s.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "spacetime.pid" {
			info, _ := entry.Info()
			files[path[len(folder):]] = fmt.Sprint(info.Mode(), info.ModTime(), string(nodetest.ReadFile(s.t, path)))
		}
		return err
	}))
	return files
}

func (s *site) paste(r *backup.Result) error {
	if _, err := exec.LookPath("flock"); err != nil {
		s.t.Skip("needs flock")
	}
	if out, err := exec.Command("sh", "-c", strings.Join(r.Commands, "\n")).CombinedOutput(); err != nil || r.Commands == nil {
		return fmt.Errorf("%w: %s\n%s", err, out, strings.Join(slices.Concat(r.Notes, r.Commands), "\n"))
	}
	return nil
}

// expect checks that the database starts with these transactions, and has nothing wrong.
func (s *site) expect(dir node.Dir, first, last uint64) {
	s.t.Helper()
	o, err := check.Run(s.t.Context(), &node.Monitor{Dir: dir, NoProbe: true}, check.Options{Deep: true, IsCopy: true})
	s.must(err)
	if d := o.Database(s.shop.Identity); d.LastTransaction == nil || d.FirstTransaction != first || *d.LastTransaction != last || o.Severity > 1 {
		s.t.Fatalf("got %+v and %+v, want %d to %d", d, o.Findings, first, last)
	}
}

func isLinked(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return os.SameFile(infoA, infoB)
}

func TestABackupIsAFaithfulCopyThatSharesWhatIsUnchanged(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.must(os.Truncate(s.shop.Index(80), 4<<20))
		s.shop.Write(1).Snapshot().Write(1).SnapshotAgain()
		_, first := s.backUp(backup.Options{})
		s.shop.Write(5).Compress(40)
		_, second := s.backUp(backup.Options{})
		if !maps.Equal(s.files(string(s.Dir)), s.files(string(second.Data()))) || !second.Sound {
			t.Error("the copy differs")
		}
		in := func(b *check.Backup, path string) string { return string(b.Data()) + path[len(s.Dir):] }
		for path, want := range map[string]bool{s.shop.Segment(20): true, s.shop.Page(39): true, s.shop.Segment(40): false, s.shop.Segment(80): false} {
			if isLinked(in(first, path), in(second, path)) != want || isLinked(path, in(second, path)) {
				t.Errorf("%s: want a link to the last backup: %v", path, want)
			}
		}
		index, _ := os.Stat(in(first, s.shop.Index(80)))
		key, _ := os.Stat(second.KeyFiles().Private)
		folder, _ := os.Stat(second.Path)
		if !isLinked(in(first, s.shop.Page(100)), in(first, s.shop.Page(101))) || !node.IsSparse(index) || key.Mode() != 0o600 || folder.Mode().Perm() != 0o700 {
			t.Errorf("pages are not shared, the index is not sparse, or %v and %v are not private", key.Mode(), folder.Mode())
		}
		s.expect(first.Data(), 0, 101)
	})
}

func TestKeysAreFoundWhereTheLastBackupHadThem(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.must(os.Rename(s.path("config"), s.path("elsewhere")))
		if r, b := s.backUp(backup.Options{}); b.Keys.Private != "" || !strings.Contains(strings.Join(r.Notes, ""), "keys are NOT in it") {
			t.Errorf("got %+v", r.Notes)
		}
		s.backUp(backup.Options{Keys: s.path("elsewhere")})
		if _, b := s.backUp(backup.Options{}); string(nodetest.ReadFile(t, b.KeyFiles().Public)) != "public" {
			t.Errorf("got %+v", b)
		}
	})
}

func TestALinkedFolderIsCopiedAndNotLinkedTo(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.must(errors.Join(os.Rename(s.Dir.Replicas(), s.path("volume")), os.Symlink(s.path("volume"), s.Dir.Replicas())))
		_, err := s.restore(string(s.Dir), backup.RestoreOptions{Until: backup.Until{Transaction: new(uint64(30))}})
		s.must(err)
		s.expect(s.Dir, 0, 99)
		s.must(os.Symlink(".", s.path("volume/loop")))
		if _, err := s.restore(string(s.Dir), backup.RestoreOptions{}); err == nil || !strings.Contains(err.Error(), "circle") {
			t.Errorf("got %v", err)
		}
	})
}

func TestALiveNodesUnfinishedFilesAreLeftOut(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.Hold().Open(s.shop)
		nodetest.Remove(t, s.shop.Snapshot().Page(99))
		nodetest.WriteFile(t, strings.TrimSuffix(s.shop.SnapshotPath(99), "snapshot_dir")+"lock", "")
		s.shop.Rotate()
		nodetest.Remove(t, s.shop.Page(99))
		commit := s.shop.Encode(100)
		nodetest.Append(t, s.shop.Segment(100), commit[:40])
		// The first copy catches half a commit, and the node writes the rest meanwhile.
		finish := func(func() (int64, int64)) func() {
			return func() {
				nodetest.Append(t, s.shop.Segment(100), commit[40:])
				commit = commit[:40]
			}
		}
		r, err := backup.Make(t.Context(), backup.Options{DataDir: s.Dir, Dest: s.dest, Progress: finish})
		if s.must(err); !r.IsSound() {
			t.Fatal(r.Notes)
		}
		s.expect(s.backups()[0].Data(), 0, 100)
	})
}

func TestDamageIsCopiedAndNeverPushesAGoodBackupOut(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		_, good := s.backUp(backup.Options{})
		s.shop.FlipBit(85)
		r, damaged := s.backUp(backup.Options{Keep: 1, Prune: true})
		if damaged.Sound || r.Commands != nil || !maps.Equal(s.files(string(s.Dir)), s.files(string(damaged.Data()))) {
			t.Fatalf("got %+v", r)
		}
		if r, err := s.restore(s.dest, backup.RestoreOptions{}); err != nil || !strings.Contains(r.Notes[0], "passed over") || !strings.Contains(r.Notes[1], good.Path) {
			t.Fatalf("got %+v, %v", r, err)
		}
		if r, err := s.restore(damaged.Path, backup.RestoreOptions{}); err != nil || r.IsSound() || r.Commands != nil {
			t.Fatalf("got %+v, %v", r, err)
		}

		// Damage that no start meets leaves a backup sound, but the good copies of that segment stay.
		s.shop.FlipBit(85)
		s.shop.FlipBit(45)
		for range 3 {
			s.backUp(backup.Options{Keep: 1})
		}
		if all := s.backups(); len(all) != 3 || all[1].Path != damaged.Path || all[2].Path != good.Path {
			t.Errorf("got %d backups", len(all))
		}
		s.shop.FlipBit(45)
		if s.backUp(backup.Options{Keep: 1}); len(s.backups()) != 1 {
			t.Errorf("got %d backups", len(s.backups()))
		}
	})
}

func TestABlankedCommitlogIsSoundOnlyOnceTheNodeHasWrittenToIt(t *testing.T) {
	for name, isOlder := range map[string]bool{"the last segment": false, "an older segment": true} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				if isOlder {
					s.shop.BeginSegment(s.shop.Next).Write(5)
				}
				_, good := s.backUp(backup.Options{})
				s.shop.Scribble(85)
				o, err := check.Run(t.Context(), &node.Monitor{Dir: s.Dir, NoProbe: true}, check.Options{})
				s.must(err)
				recoveries := o.Findings[0].Recoveries
				s.must(s.paste(&backup.Result{Commands: recoveries[len(recoveries)-1].Commands}))
				s.shop.Clock = s.shop.Clock.Add(time.Minute)
				s.must(os.Chtimes(s.shop.Segment(80), time.Time{}, s.shop.Clock))

				r, untried := s.backUp(backup.Options{Keep: 1, Prune: true})
				if untried.Sound || r.IsSound() || r.Commands != nil {
					t.Fatalf("got %+v", r)
				}
				if r, err := s.restore(s.dest, backup.RestoreOptions{}); err != nil || !strings.Contains(r.Notes[1], good.Path) {
					t.Fatalf("got %+v, %v", r, err)
				}
				// A start may still work, so an operator who names this backup gets the lines.
				if r, err := s.restore(untried.Path, backup.RestoreOptions{}); err != nil || r.IsSound() || r.Commands == nil {
					t.Fatalf("got %+v, %v", r, err)
				}

				s.shop.Clock = s.shop.Clock.Add(time.Minute)
				calledAt := s.shop.Clock
				s.must(os.Chtimes(s.shop.Write(1).Path.LastSegment(), time.Time{}, calledAt))
				if _, tried := s.backUp(backup.Options{}); !tried.Sound || tried.Findings != nil {
					t.Fatalf("got %+v", tried)
				}
			})
		})
	}
}

func TestKeepNeverRemovesTheLastCopyOfAnything(t *testing.T) {
	for name, lose := range map[string]func(*site){
		"rows, without a trace": func(s *site) {
			nodetest.Remove(s.t, string(s.shop.Path))
			s.shop.Clock = s.shop.Clock.Add(time.Hour)
			s.shop.Initialize().Write(500)
		},
		"the keys": func(s *site) { nodetest.WriteFile(s.t, s.path("config/id_ecdsa.pub"), "new") },
		"what an undo gave up": func(s *site) {
			r, err := s.restore(string(s.Dir), backup.RestoreOptions{Until: backup.Until{Transaction: new(uint64(90))}})
			s.must(errors.Join(err, s.paste(r)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.backUp(backup.Options{})
				s.shop.Write(1)
				_, last := s.backUp(backup.Options{})
				lose(s)
				if r, _ := s.backUp(backup.Options{}); !strings.Contains(strings.Join(r.Notes, ""), "LACKS what "+last.Path) {
					t.Errorf("got %s", r.Notes)
				}
				s.backUp(backup.Options{Keep: 1})
				if all := s.backups(); len(all) != 2 || all[1].Path != last.Path {
					t.Errorf("got %d backups", len(all))
				}
			})
		})
	}
}

func TestDamageInABackupIsNotInherited(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		_, b := s.backUp(backup.Options{})
		for _, o := range []struct {
			segment uint64
			backup.Options
		}{{80, backup.Options{}}, {40, backup.Options{Prune: true}}} {
			path := string(b.Data()) + s.shop.Segment(o.segment)[len(s.Dir):]
			nodetest.Flip(t, path, 500, 1)
			s.must(os.Chtimes(path, time.Time{}, paths.Modified(s.shop.Segment(o.segment))))
			_, b = s.backUp(o.Options)
			s.expect(b.Data(), 0, 99)
		}
	})
}

func TestNoLinesWhereTheyWouldDoHarm(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.Publish("lobby")
		_, b := s.backUp(backup.Options{})
		s.shop.Delete()
		if r, err := s.restore(s.dest, backup.RestoreOptions{Database: "shop"}); err != nil || r.Commands != nil {
			t.Errorf("for a deleted database: %+v, %v", r, err)
		}
		s.must(exec.Command("cp", "-a", b.Path, s.path("clone")).Run())
		if r, err := s.restore(s.path("clone/data"), backup.RestoreOptions{}); err != nil || !strings.Contains(r.Commands[0], "clone") {
			t.Errorf("for a node that was restored with cp: %+v, %v", r, err)
		}
		nodetest.Remove(t, string(s.Dir))
		nodetest.NewAt(t, string(s.Dir))
		if r, _ := s.backUp(backup.Options{}); !strings.Contains(strings.Join(r.Notes, ""), "LACKS") {
			t.Errorf("of a wiped node: %s", r.Notes)
		}
		r, err := s.restore(s.dest, backup.RestoreOptions{})
		s.must(err)
		second := flock.New(s.path("new/control-db/db"))
		if s.must(second.Lock()); s.paste(r) == nil {
			t.Error("the lines took the files of a second node")
		}
		s.must(errors.Join(second.Close(), s.paste(r)))
		s.expect(s.Dir, 0, 99)
	})
}

func TestKeepRemovesOnlyThisNodesBackups(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		_, ofOther := s.backUp(backup.Options{})
		nodetest.Remove(t, string(s.Dir))
		s.Node = nodetest.NewAt(t, string(s.Dir))
		s.Publish("other")
		nodetest.WriteFile(t, s.path("backups/19990101T000000Z/mine"), "")
		nodetest.WriteFile(t, s.path("backups/.unfinished/new/data/left"), "by a kill")
		for range 4 {
			_, err := backup.Make(t.Context(), backup.Options{DataDir: s.Dir, Dest: s.dest, Keep: 2, Progress: noProgress})
			s.must(err)
		}
		left, _ := filepath.Glob(s.dest + "/*")
		if len(left) != 5 || !slices.Contains(left, ofOther.Path) { // with the lock
			t.Errorf("got %s", left)
		}
	})
}

func TestAnInterruptedBackupLeavesNothing(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		ctx, cancel := context.WithCancel(t.Context())
		interrupt := func(func() (int64, int64)) func() { return cancel }
		_, err := backup.Make(ctx, backup.Options{DataDir: s.Dir, Dest: s.dest, Progress: interrupt})
		if left := s.files(s.dest); !errors.Is(err, context.Canceled) || len(left) != 1 {
			t.Errorf("got %v, and %d files", err, len(left))
		}
	})
}

// The test runs itself again with a small file system of its own.
func TestAFullDisk(t *testing.T) {
	const inside = "SIDENOTE_TEST_SMALL_DISK"
	disk := os.Getenv(inside)
	if disk == "" {
		const mount = `mount -t tmpfs -o size=4m tmpfs "$` + inside + `" && exec "$@"`
		run := func(args ...string) ([]byte, error) {
			cmd := exec.Command("unshare", append([]string{"-rm", "sh", "-c", mount, "sh"}, args...)...)
			cmd.Env = append(os.Environ(), inside+"="+t.TempDir())
			return cmd.CombinedOutput()
		}
		if _, err := run("true"); err != nil {
			t.Skip("needs user namespaces")
		}
		if out, err := run(os.Args[0], "-test.run", t.Name()); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	onSite(t, func(t *testing.T, s *site) {
		s.dest = disk + "/backups"
		_, first := s.backUp(backup.Options{})
		before := s.files(s.dest)
		s.shop.Write(20_000)
		_, err := backup.Make(t.Context(), backup.Options{DataDir: s.Dir, Dest: s.dest, Keep: 1, Progress: noProgress})
		if !errors.Is(err, syscall.ENOSPC) || !maps.Equal(before, s.files(s.dest)) {
			t.Errorf("got %v", err)
		}
		s.expect(first.Data(), 0, 99)

		n := nodetest.NewAt(t, disk+"/data")
		n.Publish("shop").Write(8000).Rotate().Write(4000)
		n.Hold()
		_, err = backup.Make(t.Context(), backup.Options{DataDir: n.Dir, Dest: s.dest, Progress: noProgress})
		if err == nil || !strings.Contains(err.Error(), "the node's own disk") {
			t.Errorf("on the node's disk: got %v", err)
		}
	})
}

func TestPruningKeepsThreeSoundSnapshotsAndBackupsKeepTheRest(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.shop.Rotate().Write(20)
		nodetest.Flip(t, s.shop.Page(79), 100, 1)
		r, b := s.backUp(backup.Options{Prune: true})
		s.must(os.Rename(b.Path, b.Path+"-away"))
		if s.paste(r) == nil {
			t.Fatal("it pruned without the backup")
		}
		s.must(os.Rename(b.Path+"-away", b.Path))
		s.must(s.paste(r))
		nodetest.Remove(t, s.shop.SnapshotPath(79))
		s.expect(s.Dir, 20, 119) // from snapshot 39, with 59 and 99

		s.shop.Rotate().Write(20).Rotate().Write(20)
		r, _ = s.backUp(backup.Options{Prune: true, Keep: 1})
		s.must(s.paste(r))
		s.expect(s.Dir, 80, 159)
		r, b = s.backUp(backup.Options{Prune: true, Keep: 1})
		if s.expect(b.Data(), 0, 159); r.Commands != nil || len(s.backups()) != 1 {
			t.Errorf("got %+v", r)
		}
		_, err := s.restore(s.dest, backup.RestoreOptions{Until: backup.Until{Transaction: new(uint64(10))}})
		s.must(err)
		s.expect(node.Dir(s.path("new")), 0, 10)
		if _, err := s.restore(string(s.Dir), backup.RestoreOptions{Until: backup.Until{Transaction: new(uint64(10))}}); err == nil ||
			!strings.Contains(err.Error(), "transactions 80 to 159") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnotherHistoryIsNotCarriedOver(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		_, old := s.backUp(backup.Options{})
		nodetest.Remove(t, string(s.shop.Path))
		s.shop.Clock = s.shop.Clock.Add(time.Hour)
		s.shop.Initialize().Write(39).Rotate().Write(5)
		nodetest.Remove(t, s.shop.Segment(0))
		_, b := s.backUp(backup.Options{Keep: 1})
		if s.expect(b.Data(), 40, 44); s.backups()[1].Path != old.Path {
			t.Error("the only backup with the early history is gone")
		}
	})
}

func TestACutMayBeAnywhere(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		for _, last := range []uint64{0, 1, 18, 19, 20, 21, 39, 40, 59, 60, 79, 80, 98, 99} {
			for _, until := range []backup.Until{{Transaction: &last}, {Time: nodetest.Epoch.Add(time.Duration(max(last, 1))*time.Second + time.Millisecond)}} {
				r, err := s.restore(string(s.Dir), backup.RestoreOptions{Until: until})
				if s.must(err); until.Transaction == nil {
					last = max(last, 1)
				}
				s.expect(node.Dir(s.path("new")), 0, last)
				notes := strings.Join(r.Notes, "\n")
				if strings.Count(notes, "  kept ") != int(min(last+1, 10)) || strings.Count(notes, "  given up ") != int(min(99-last, 10)) ||
					last < 98 && !strings.Contains(notes, fmt.Sprintf("gives up %d transactions", 99-last)) {
					t.Errorf("until %d:\n%s", last, notes)
				}
			}
		}
	})
}

func TestARareCallIsFoundAmongTicks(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		for _, run := range []struct {
			reducer string
			calls   int
		}{{"tick", 300}, {"wipe", 1}, {"tick", 300}, {"say", 2}} {
			s.shop.Reducer = run.reducer
			s.shop.Write(run.calls).Rotate()
		}
		r, err := s.restore(string(s.Dir), backup.RestoreOptions{Until: backup.Until{Transaction: new(uint64(199))}})
		s.must(err)
		want := regexp.MustCompile(`first call:\n +1 call +400 .* wipe, .*\n +2 calls +701 .* say, .*\n +500 calls +200 .* tick, `)
		if notes := strings.Join(r.Notes, "\n"); !want.MatchString(notes) {
			t.Error(notes)
		}
	})
}

func TestTheLinesPutOneDatabaseInPlace(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		lobby := s.Publish("lobby").Write(5)
		s.backUp(backup.Options{})
		s.shop.Rotate().Write(10)
		lobby.Write(5)
		ofLobby := s.files(string(lobby.Path))
		r, err := s.restore(s.dest, backup.RestoreOptions{Database: "Shop"})
		s.must(err)
		running := s.Hold()
		if s.paste(r) == nil {
			t.Fatal("it ran beside the node")
		}
		running.Kill()
		s.must(s.paste(r))
		if s.expect(s.Dir, 0, 99); !maps.Equal(ofLobby, s.files(string(lobby.Path))) || s.paste(r) == nil {
			t.Error("the other database has changed, or the lines ran twice")
		}

		nodetest.Remove(t, s.Dir.Replicas())
		r, err = s.restore(s.dest, backup.RestoreOptions{Database: "shop"})
		s.must(errors.Join(err, s.paste(r)))
		if !maps.Equal(s.files(string(s.shop.Path)), s.files(string(s.backups()[0].Data().Replica(s.shop.Replica)))) {
			t.Error("the replica differs")
		}
	})
}

func TestTheLinesPutTheWholeNodeInPlace(t *testing.T) {
	for _, gone := range []string{"nothing", "data/control-db", "data", "config"} {
		t.Run(gone, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.backUp(backup.Options{})
				s.shop.Rotate().Write(10)
				nodetest.Remove(t, s.path(gone))
				r, err := s.restore(s.dest, backup.RestoreOptions{})
				s.must(err)
				s.must(s.paste(r))
				aside, _ := filepath.Glob(string(s.Dir) + "/sidenote-backup-*/replicas/1/clog/*0100.stdb.log")
				if s.expect(s.Dir, 0, 99); string(nodetest.ReadFile(t, s.path("config/id_ecdsa"))) != "private" || len(aside) == 0 != (gone == "data") {
					t.Errorf("the key is wrong, or this was set aside: %s", aside)
				}
			})
		})
	}
}

func TestAClearedDatabaseGetsItsReplicaBack(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.shop.Delete()
		if _, err := s.restore(string(s.Dir), backup.RestoreOptions{Replica: "1"}); err == nil || !strings.Contains(err.Error(), "has been deleted") {
			t.Errorf("got %v", err)
		}
		s.Publish("shop").Write(3)
		s.Publish("lobby")
		if _, err := s.restore(string(s.Dir), backup.RestoreOptions{Replica: "1", Database: "lobby"}); !errors.As(err, new(backup.UsageError)) {
			t.Errorf("got %v", err)
		}
		r, err := s.restore(string(s.Dir), backup.RestoreOptions{Replica: "1"})
		s.must(err)
		s.must(s.paste(r))
		s.expect(s.Dir, 0, 99)
	})
}
