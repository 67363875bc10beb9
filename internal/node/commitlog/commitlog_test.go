package commitlog_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"sidenote/internal/node/commitlog"
	"sidenote/test/nodetest"
	_ "sidenote/test/seeded"
)

var beginning = commitlog.Entry{Position: commitlog.HeaderSize}

// read writes a segment, and hands it over as it is after an edit.
func read(t testing.TB, dir string, content []byte, edit commitlog.Edit, use func(*commitlog.File)) {
	nodetest.WriteFile(t, filepath.Join(dir, commitlog.Name(0)), content)
	listing, err := commitlog.List(dir)
	segments := listing.Segments
	if err != nil {
		t.Fatal(err)
	}
	file, err := segments[0].Open(context.Background(), edit)
	if err != nil {
		t.Fatal(err)
	}
	use(file)
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
}

// segment gives one with commits of these sizes, and where each starts.
func segment(d *nodetest.Database, sizes []int) (content []byte, starts []int) {
	content = []byte(commitlog.Header)
	for i, size := range sizes {
		d.Next = uint64(i)
		content, starts = append(content, d.Encode(size)...), append(starts, len(content))
	}
	return content, append(starts, len(content))
}

func TestScanFindsEveryCommitThatDamageLeaves(t *testing.T) {
	d, dir := nodetest.New(t).Publish("shop"), t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 100, 100, 3000, 9000, 300_000}), 1, 12).Draw(r, "sizes")
		sound, starts := segment(d, sizes)
		from := rapid.IntRange(starts[0], len(sound)-1).Draw(r, "from")
		damaged := bytes.Clone(sound)
		copy(damaged[from:],
			bytes.Repeat([]byte{rapid.Byte().Draw(r, "noise")}, rapid.IntRange(0, 5000).Draw(r, "length")))
		var want, got uint64
		for i := range sizes {
			if bytes.Equal(sound[starts[i]:starts[i+1]], damaged[starts[i]:starts[i+1]]) {
				want++
			}
		}
		read(t, dir, damaged, commitlog.Edit{}, func(file *commitlog.File) {
			for _, run := range file.Scan(beginning).Runs {
				got += run.Count()
			}
		})
		if got != want {
			r.Fatalf("found %d of %d sound commits", got, want)
		}
	})
}

func TestEveryBitOfACommitIsMended(t *testing.T) {
	sound, starts := segment(nodetest.New(t).Publish("shop"), []int{5, 5, 5})
	dir := t.TempDir()
	for bit := starts[1] * 8; bit < len(sound)*8; bit++ {
		damaged := bytes.Clone(sound)
		damaged[bit/8] ^= 1 << (bit % 8)
		read(t, dir, damaged, commitlog.Edit{}, func(file *commitlog.File) {
			runs, end := file.Scan(beginning).Runs, file.Size
			if len(runs) > 1 {
				end = runs[1].Start
			}
			patches, _ := file.Mend(commitlog.Entry{Transaction: runs[0].Next, Position: runs[0].End}, end)
			for _, patch := range patches {
				copy(damaged[patch.Position:], patch.Data)
			}
		})
		if !bytes.Equal(damaged, sound) {
			t.Fatalf("bit %d did not come back", bit)
		}
	}
}

func TestAWholeHeaderIsMendedButNoRows(t *testing.T) {
	sound, starts := segment(nodetest.New(t).Publish("shop"), []int{5, 500, 5})
	for offset, mendable := range map[int]bool{0: true, 100: false} {
		damaged := bytes.Clone(sound)
		copy(damaged[starts[1]+offset:], "twenty-two other bytes")
		read(t, t.TempDir(), damaged, commitlog.Edit{}, func(file *commitlog.File) {
			_, reached := file.Mend(commitlog.Entry{Transaction: 1, Position: int64(starts[1])}, int64(starts[2]))
			if (reached.Transaction == 2) != mendable {
				t.Errorf("damage at byte %d of the commit: mended up to %+v", offset, reached)
			}
		})
	}
}

func TestEditsAreSeenAndNotWritten(t *testing.T) {
	sound, starts := segment(nodetest.New(t).Publish("shop"), []int{5, 50, 50, 5, 5})
	at := func(i int) commitlog.Entry {
		return commitlog.Entry{Transaction: uint64(i), Position: int64(starts[i])}
	}
	blank, _ := commitlog.Blank(at(1), at(3))
	dir := t.TempDir()
	read(t, dir, sound, commitlog.Edit{Patches: blank, CutFrom: at(3).Position, CutTo: at(4).Position},
		func(file *commitlog.File) {
			runs := file.Scan(beginning).Runs
			if len(runs) != 2 || runs[0].AfterBlank.Transaction != 3 || runs[0].Stop != commitlog.Jump || runs[1].First != 4 {
				t.Errorf("got %+v", runs)
			}
		})
	if !bytes.Equal(nodetest.ReadFile(t, filepath.Join(dir, commitlog.Name(0))), sound) {
		t.Error("the file has changed")
	}
}

// Each of these headers asks for a checksum over half the file.
func TestSearchGivesUpOnEndlessNearMisses(t *testing.T) {
	header := binary.LittleEndian.AppendUint32(append(make([]byte, 16), 1, 0), 2<<20)
	content := append([]byte(commitlog.Header), bytes.Repeat(header, 4<<20/len(header))...)
	read(t, t.TempDir(), content, commitlog.Edit{}, func(file *commitlog.File) {
		var bytesRead int64
		file.Progress = func(n int64) { bytesRead += n }
		if scan := file.Scan(beginning); !scan.Abandoned || bytesRead > 2<<30 {
			t.Errorf("read %d bytes, and gave %+v", bytesRead, scan)
		}
	})
}

func TestCompressedSegmentReadsPastABadFrame(t *testing.T) {
	d := nodetest.New(t).Publish("shop").Write(199).Compress(0)
	sound := nodetest.ReadFile(t, d.Segment(0))
	second := 4 + bytes.Index(sound[4:], sound[:4])
	for name, c := range map[string]struct {
		content []byte
		runs    int
		next    uint64
	}{
		"sound":         {sound, 1, 200},
		"without table": {sound[:len(sound)-1], 1, 200},
		"bad frame":     {append(append(bytes.Clone(sound[:second]), "oops"...), sound[second+4:]...), 2, 200},
		"cut":           {sound[:second+20], 1, 19},
	} {
		read(t, t.TempDir(), c.content, commitlog.Edit{}, func(file *commitlog.File) {
			runs := file.Scan(beginning).Runs
			if !file.Compressed || len(runs) != c.runs || runs[len(runs)-1].Next != c.next {
				t.Errorf("%s: %+v", name, runs)
			}
		})
	}
}

func TestListTakesWhatTheNodeTakes(t *testing.T) {
	d := nodetest.New(t).Publish("shop").Write(29).Rotate().Write(5).Rotate()
	nodetest.Remove(t, d.Segment(30))
	nodetest.WriteFile(t, d.Segment(0)+".bak", "")
	if err := os.Symlink(d.Segment(0), d.Segment(99)); err != nil {
		t.Fatal(err)
	}
	nodetest.WriteFile(t, d.Path.Commitlog()+"/7.stdb.log", "")
	l, err := commitlog.List(d.Path.Commitlog())
	if len(l.Irregular) != 1 || l.Irregular[0].First != 99 || len(l.Misnamed) != 1 || l.Misnamed[0].First != 7 {
		t.Errorf("got %+v", l)
	}
	segments, gone := l.Segments, l.Gone
	if err != nil || len(segments) != 2 || segments[1].First != 35 || len(gone) != 1 || gone[0].First != 30 {
		t.Fatalf("got %+v, %+v, %v", segments, gone, err)
	}
	index, err := segments[0].ReadIndex()
	want := (commitlog.Entry{Transaction: 20, Position: d.Commit(20).Position})
	if err != nil || len(index) != 1 || index[0] != want {
		t.Errorf("the index has %+v, %v", index, err)
	}
}

func FuzzSegment(f *testing.F) {
	d := nodetest.New(f).Publish("shop").Write(3)
	f.Add(nodetest.ReadFile(f, d.Segment(0)), make([]byte, 16))
	f.Add(nodetest.ReadFile(f, d.Write(21).Compress(0).Segment(0)), nodetest.ReadFile(f, d.Index(0)))
	f.Fuzz(func(t *testing.T, content, entries []byte) {
		dir := t.TempDir()
		s := commitlog.Segment{Path: filepath.Join(dir, commitlog.Name(0))}
		nodetest.WriteFile(t, s.IndexPath(), entries)
		index, err := s.ReadIndex()
		if err != nil {
			t.Fatal(err)
		}
		read(t, dir, content, commitlog.Edit{}, func(file *commitlog.File) {
			if file.Size > 1<<20 {
				t.Skip("too slow to be worth it")
			}
			for _, entry := range index {
				file.Points(entry)
				file.TimeAt(entry.Position, 0)
			}
			position := commitlog.HeaderSize
			runs := file.Scan(beginning).Runs
			for _, run := range runs {
				if run.Start < position || run.End < run.Start || run.End > max(file.Size, position) {
					t.Fatalf("%+v does not lie between %d and %d", run, position, file.Size)
				}
				position = run.End
				file.Mentions(run.Head, d.Identity)
			}
			if !file.Compressed || len(content) < 200 { // trying every bit of a frame is slow
				file.Mend(commitlog.Entry{Transaction: runs[0].Next, Position: runs[0].End}, file.Size)
				file.MendHeader()
			}
		})
	})
}

// A file is taken for a displaced segment exactly if it begins with a sound commit, however it is packed.
func FuzzDisplaced(f *testing.F) {
	d := nodetest.New(f).Publish("shop").Write(3)
	f.Add(nodetest.ReadFile(f, d.Segment(0)))
	f.Add(nodetest.ReadFile(f, d.Compress(0).Segment(0)))
	f.Fuzz(func(t *testing.T, content []byte) {
		dir := t.TempDir()
		firstCommit := func(ending string, content []byte) (commitlog.Commit, bool) {
			s := commitlog.Segment{Path: filepath.Join(dir, "displaced"+ending)}
			nodetest.WriteFile(t, s.Path, content)
			return s.FirstCommit()
		}
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		if _, err := packer.Write(content); err != nil || packer.Close() != nil {
			t.Fatal("gzip failed")
		}
		plain, ok := firstCommit(".bak", content)
		if got, gotOK := firstCommit(".gz", packed.Bytes()); gotOK != ok || ok && got != plain {
			t.Errorf("packed it gives %+v, and plain %+v", got, plain)
		}
		firstCommit(".gz", content)
		firstCommit(".bz2", content)
		read(t, dir, content, commitlog.Edit{}, func(file *commitlog.File) {
			want, stop := file.CommitAt(commitlog.HeaderSize)
			isSegment := stop == commitlog.Sound && want.First == 0 && file.Header != commitlog.BadMagic
			if !file.Compressed && (ok != isSegment || ok && plain != want) {
				t.Errorf("got %+v, %v, want %+v", plain, ok, want)
			}
		})
	})
}
