package controldb_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"sidenote/internal/node/controldb"
	"sidenote/test/nodetest"
)

func read(t testing.TB, n *nodetest.Node) *controldb.Contents {
	contents, err := controldb.Read(n.Dir.ControlDB())
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestNamesAcrossSegmentsAndDeletions(t *testing.T) {
	n := nodetest.New(t)
	shop, gone := n.Publish("shop"), n.Publish("gone")
	n.Control.NextSegment()
	gone.Delete()
	shop.AddName("market")
	shop.AddName("old")
	n.Control.Delete("dns", "old")
	// A reused segment lies before an older one in the file.
	log := nodetest.ReadFile(t, n.Control.Path())
	nodetest.WriteFile(t, n.Control.Path(), slices.Concat(log[512<<10:], make([]byte, 1<<20-len(log)), log[:512<<10]))
	got := read(t, n)
	if d := got.Databases; len(d) != 1 || d[0].Identity != shop.Identity || d[0].Replica != shop.Replica ||
		fmt.Sprint(d[0].Names) != "[market shop]" || got.Damage != nil {
		t.Errorf("got %+v", got)
	}
}

func TestSplitTreeWithPrefixesAndABlob(t *testing.T) {
	n := nodetest.New(t)
	n.Publish("shop")
	identity := nodetest.ReadFile(t, n.Dir.Replica("1").Commitlog()+"/00000000000000000000.stdb.log")[33:65]
	text, number := nodetest.Sized[string], nodetest.Varint
	leaf := func(next uint64, low string, prefix byte, key string) []byte {
		return slices.Concat(number(next), []byte{0, 0, prefix}, text(low), text(""), []byte{0, 1}, text(key),
			nodetest.Sized(identity))
	}
	n.Control.Message(8, 300, leaf(70000, "", 0, "alpha"))
	blob := append([]byte{9}, leaf(0, "zone-", 4, "-one")...)
	path := filepath.Join(n.Dir.ControlDB(), "blobs", "77")
	nodetest.WriteFile(t, path, append(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(blob)), blob...))
	n.Control.Message(9, 70000, binary.LittleEndian.AppendUint64(nil, 77))
	n.Control.Message(10, 70000, slices.Concat([]byte{0}, text("-two"), nodetest.Sized(identity)))
	n.Control.Message(8, n.Control.Page("dns"),
		slices.Concat(make([]byte, 6), []byte{1, 2}, text(""), text("zone-"), number(300), number(70000)))
	if got := read(t, n); fmt.Sprint(got.Databases[0].Names) != "[alpha zone-one zone-two]" {
		t.Errorf("got %+v", got)
	}
	nodetest.Flip(t, path, 9, 0)
	if got := read(t, n); len(got.Damage) != 1 || got.Damage[0].Path != path {
		t.Errorf("with a bad blob: %+v", got)
	}
}

func TestEveryFlippedBitIsFound(t *testing.T) {
	n := nodetest.New(t)
	n.Publish("shop")
	sound, want := nodetest.ReadFile(t, n.Control.Path()), read(t, n).Databases
	for at := range int64(len(sound)) {
		nodetest.Flip(t, n.Control.Path(), at, int(at%8))
		got := read(t, n)
		for i := range got.Databases {
			got.Databases[i].Forgotten = false
		}
		if damage := got.Damage; len(damage) != 1 || damage[0].Position != at || damage[0].Right != sound[at] ||
			!reflect.DeepEqual(got.Databases, want) {
			t.Fatalf("byte %d: %+v", at, got)
		}
		nodetest.WriteFile(t, n.Control.Path(), sound)
	}
}

func TestPlaceOfDamage(t *testing.T) {
	for want, then := range map[controldb.Place]func(*nodetest.Sled){
		controldb.InTail: func(*nodetest.Sled) {}, controldb.InRecovered: (*nodetest.Sled).Restart,
		controldb.InOlder: (*nodetest.Sled).NextSegment,
	} {
		n := nodetest.New(t)
		n.Publish("shop")
		then(n.Control)
		nodetest.Overwrite(t, n.Control.Path(), 100, []byte("oops"))
		if got := read(t, n).Damage; len(got) != 1 || got[0].Place != want || got[0].Flipped {
			t.Errorf("want place %d, got %+v", want, got)
		}
	}
}

func TestTornLastRecordIsNoDamageUntilItWasReliedOn(t *testing.T) {
	n := nodetest.New(t)
	n.Publish("shop").AddName("torn")
	nodetest.WriteFile(t, n.Control.Path(), nodetest.ReadFile(t, n.Control.Path())[:n.Control.End-5])
	if got := read(t, n); got.Damage != nil || len(got.Databases[0].Names) != 1 {
		t.Errorf("got %+v", got)
	}
	n.Control.Restart()
	if got := read(t, n); len(got.Damage) != 1 || got.Damage[0].Place != controldb.InRecovered {
		t.Errorf("got %+v", got)
	}
}

func TestOtherFormatIsNotRead(t *testing.T) {
	n, settings := nodetest.New(t), []byte("segment_size: 524288\nuse_compression: false\nversion: 1.0\n")
	nodetest.WriteFile(t, filepath.Join(n.Dir.ControlDB(), "conf"),
		binary.LittleEndian.AppendUint32(settings, crc32.ChecksumIEEE(settings)))
	if _, err := controldb.Read(n.Dir.ControlDB()); !errors.Is(err, controldb.ErrFormat) {
		t.Errorf("got %v", err)
	}
}

// The page is written with a right checksum, so that the fuzzer reaches the trees too.
func FuzzRead(f *testing.F) {
	n := nodetest.New(f)
	n.Publish("shop")
	f.Add(nodetest.ReadFile(f, n.Control.Path()), byte(8), uint16(2),
		[]byte{3, 0, 0, 1, 1, 'a', 0, 0, 1, 1, 'b', 1, 'c'})
	f.Fuzz(func(t *testing.T, log []byte, kind byte, page uint16, body []byte) {
		n := nodetest.New(t)
		nodetest.WriteFile(t, n.Control.Path(), log)
		n.Control.End = int64(len(log))
		n.Control.Message(kind, uint64(page), body)
		for _, d := range read(t, n).Databases {
			if len(d.Identity) != 64 || len(d.Program) != 64 {
				t.Errorf("got %+v", d)
			}
		}
	})
}
