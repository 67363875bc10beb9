package snapshot_test

import (
	"path/filepath"
	"testing"

	"github.com/zeebo/blake3"

	"sidenote/internal/node/snapshot"
	"sidenote/test/nodetest"
)

func verify(t testing.TB, d *nodetest.Database) snapshot.Result {
	snapshots, err := snapshot.List(d.Path.Snapshots())
	if err != nil {
		t.Fatal(err)
	}
	result, err := snapshots[0].Verify(t.Context(), func(string) bool { return false }, func(int64) {})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func manifestOf(d *nodetest.Database) string {
	return snapshot.Snapshot{Path: d.SnapshotPath(0)}.ManifestPath()
}

func writeManifest(t testing.TB, d *nodetest.Database, content []byte) {
	hash := blake3.Sum256(content)
	nodetest.WriteFile(t, manifestOf(d), append(hash[:], content...))
}

func TestVerify(t *testing.T) {
	type database = *nodetest.Database
	for name, c := range map[string]struct {
		damage func(database)
		want   snapshot.State
	}{
		"sound":           {func(database) {}, snapshot.Sound},
		"compressed":      {func(d database) { d.CompressSnapshot(0) }, snapshot.Sound},
		"page's rows":     {func(d database) { nodetest.Flip(t, d.Page(0), 60000, 0) }, snapshot.Damaged},
		"page's header":   {func(d database) { nodetest.Flip(t, d.Page(0), 4, 0) }, snapshot.Damaged},
		"page's bitmap":   {func(d database) { nodetest.Flip(t, d.Page(0), 9, 7) }, snapshot.Damaged},
		"page's own hash": {func(d database) { nodetest.Flip(t, d.Page(0), 40, 0) }, snapshot.Sound},
		"empty page":      {func(d database) { nodetest.WriteFile(t, d.Page(0), "") }, snapshot.Damaged},
		"no page":         {func(d database) { nodetest.Remove(t, d.Page(0)) }, snapshot.Missing},
		"manifest":        {func(d database) { nodetest.Flip(t, manifestOf(d), 50, 0) }, snapshot.Damaged},
		"no manifest":     {func(d database) { nodetest.Remove(t, manifestOf(d)) }, snapshot.Unfinished},
		"version 1": {func(d database) { writeManifest(t, d, []byte("\x04\x00\x00\x00txyz\x01")) },
			snapshot.OtherFormat},
		"does not unpack": {func(d database) { nodetest.WriteFile(t, d.Page(0), "\x28\xb5\x2f\xfdoops") },
			snapshot.Unreadable},
		"empty manifest": {func(d database) { nodetest.WriteFile(t, manifestOf(d), "") }, snapshot.Unreadable},
		"blob": {func(d database) {
			objects, _ := filepath.Glob(d.SnapshotPath(0) + "/objects/*/*")
			for _, path := range objects {
				if path != d.Page(0) {
					nodetest.Flip(t, path, 1, 0)
				}
			}
		}, snapshot.Damaged},
	} {
		d := nodetest.New(t).Publish("shop")
		c.damage(d)
		got := verify(t, d)
		identified := got.Identity == d.Identity && got.Owner == nodetest.Owner
		if got.State != c.want || got.State == snapshot.Sound && !identified {
			t.Errorf("%s: got %+v, want state %d", name, got, c.want)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	d := nodetest.New(f).Publish("shop")
	page := d.Page(0)
	sound := nodetest.ReadFile(f, page)
	f.Add(nodetest.ReadFile(f, manifestOf(d))[32:], sound[:100])
	f.Fuzz(func(t *testing.T, manifest, pageStart []byte) {
		writeManifest(t, d, manifest)
		nodetest.WriteFile(t, page, append(pageStart, sound[100:]...))
		if got := verify(t, d); got.State == snapshot.Sound && len(got.Identity) != 64 {
			t.Errorf("got %+v", got)
		}
	})
}
