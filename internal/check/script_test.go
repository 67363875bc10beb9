package check_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/test/nodetest"
)

func TestCommandsWorkWithOddPaths(t *testing.T) {
	for _, name := range []string{"it's my data", `$(touch x) "a" \ ! *`, "-n", "tab\there", "new\nline\n",
		"\x1b[31m\xff%s", "żółć"} {
		n := nodetest.NewAt(t, filepath.Join(t.TempDir(), name))
		shop := oneSegment(n)
		sound := contents(t, n.Dir.Replicas())
		shop.FlipBit(30)
		if err := os.Chmod(shop.Segment(0), 0o640); err != nil {
			t.Fatal(err)
		}
		damaged := nodetest.ReadFile(t, shop.Segment(0))
		commands := run(t, n, check.Options{}).Findings[0].Commands
		for _, line := range commands {
			if text.Printable(line) != line || strings.ContainsAny(line, "\n\t") {
				t.Errorf("a terminal would change this line: %q", line)
			}
		}
		if !paste(t, commands) || !maps.Equal(contents(t, n.Dir.Replicas()), sound) {
			t.Errorf("%q: the segment is not as it was", name)
		}
		if info, err := os.Stat(shop.Segment(0)); err != nil || info.Mode() != 0o640 {
			t.Errorf("%q: the mode is now %v, %v", name, info, err)
		}
		backups := 0
		for path, content := range contents(t, string(n.Dir)) {
			if strings.Contains(path, "/sidenote-backup-") && content == string(damaged) {
				backups++
			}
		}
		if backups != 1 {
			t.Errorf("%q: %d backups", name, backups)
		}
	}
}

func TestCommandsChangeNothingUnlessItIsSafe(t *testing.T) {
	failing := func(program string) func(*testing.T, *nodetest.Node, *nodetest.Database) {
		return func(t *testing.T, _ *nodetest.Node, _ *nodetest.Database) {
			path := filepath.Join(t.TempDir(), program)
			if err := os.WriteFile(path, []byte("#!/bin/sh\nexit 1\n"), 0o700); err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", filepath.Dir(path)+":"+os.Getenv("PATH"))
		}
	}
	for name, meanwhile := range map[string]func(*testing.T, *nodetest.Node, *nodetest.Database){
		"the node runs":        func(_ *testing.T, n *nodetest.Node, _ *nodetest.Database) { n.Start() },
		"the file has changed": func(_ *testing.T, _ *nodetest.Node, d *nodetest.Database) { d.FlipBit(5) },
		"there is a new file":  func(_ *testing.T, _ *nodetest.Node, d *nodetest.Database) { d.BeginSegment(90) },
		"the copy fails":       failing("cp"),
		"there is no folder":   failing("mkdir"),
	} {
		t.Run(name, func(t *testing.T) {
			n := nodetest.New(t)
			shop := oneSegment(n)
			shop.Scribble(30)
			f := run(t, n, check.Options{}).Findings[0]
			meanwhile(t, n, shop)
			before := contents(t, n.Dir.Replicas())
			for _, recovery := range f.Recoveries {
				if paste(t, recovery.Commands) || !maps.Equal(before, contents(t, n.Dir.Replicas())) {
					t.Errorf("%s went ahead", recovery.Method)
				}
			}
		})
	}
}

func TestCommandsRunOnceAfterAKill(t *testing.T) {
	n := nodetest.New(t)
	oneSegment(n).FlipBit(30)
	n.Start().Kill()
	commands := run(t, n, check.Options{}).Findings[0].Commands
	if first, second := paste(t, commands), paste(t, commands); !first || second {
		t.Errorf("they succeeded %v at first, and %v then", first, second)
	}
}

func TestNewFilesBelongToTheReplicasOwner(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	noLog(t, shop)
	if os.Chown(string(shop.Path), 4242, 4343) != nil {
		t.Skip("needs root")
	}
	paste(t, run(t, n, check.Options{}).Findings[0].Commands)
	for _, path := range []string{shop.Path.Commitlog(), shop.Segment(99)} {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if user, group := node.Owner(info); user != 4242 || group != 4343 {
			t.Errorf("%s belongs to %d:%d", path, user, group)
		}
	}
}

func TestAnyFlippedBitComesBack(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	noSnapshots(0, 49, 99)(t, shop)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range uint64(36) {
		path := shop.Segment(i % 3 * 50)
		sound := nodetest.ReadFile(t, path)
		anywhere, atStart, atEnd := random.IntN(8*len(sound)), random.IntN(8*40), 8*len(sound)-1-random.IntN(8*45)
		bit := []int{anywhere, atStart, anywhere, atEnd}[i%4]
		nodetest.Flip(t, path, int64(bit/8), bit%8)
		report := run(t, n, check.Options{})
		if len(report.Findings) == 0 { // a bit that nothing reads
			expect(t, run(t, n, check.Options{Deep: true}), "starts 149")
		} else if !paste(t, report.Findings[0].Commands) ||
			verdict(run(t, n, check.Options{Deep: true})) != "starts 149" ||
			i%3 > 0 && string(nodetest.ReadFile(t, path)) != string(sound) {
			t.Fatalf("bit %d of %s: %+v", bit, path, report.Findings)
		}
		nodetest.WriteFile(t, path, sound)
	}
}
