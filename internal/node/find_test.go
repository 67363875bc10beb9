package node

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindDataDir(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	put := func(name, content string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(at(name)), 0o700),
			os.WriteFile(at(name), []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(dir, cause string) {
		t.Helper()
		got, err := find(at("proc"), []Dir{Dir(at("home")), Dir(at("stdb"))})
		if string(got) != dir || (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
			t.Errorf("got %q, %v; want %q, %q", got, err, dir, cause)
		}
	}
	expect("", "looked at running spacetimedb-standalone processes, "+at("home")+", "+at("stdb"))
	put("stdb/metadata.toml", "")
	expect(at("stdb"), "")
	put("home/logs/spacetime-standalone.log", "")
	put("proc/1/cmdline", "less\x00--data-dir\x00"+at("home")+"\x00")
	expect("", "several nodes: "+at("home")+", "+at("stdb"))

	put("custom/metadata.toml", "")
	put("proc/2/cmdline", "/bin/spacetimedb-standalone\x00start\x00--data-dir\x00"+at("custom")+"\x00--in-memory\x00")
	expect(at("custom"), "")
	put("proc/2/cmdline", "spacetimedb-standalone\x00start\x00--data-dir\x00"+at("stdb")+
		"\x00--data-dir="+at("custom")+"\x00")
	expect(at("custom"), "") // the node takes the last
	put("proc/3/cmdline", "spacetimedb-standalone\x00start\x00--data-dir=home\x00")
	if err := os.Symlink(root, at("proc/3/cwd")); err != nil {
		t.Fatal(err)
	}
	expect("", "several nodes: "+at("custom")+", "+at("home"))
}
