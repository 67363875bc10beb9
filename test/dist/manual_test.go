//go:build linux

package dist

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// test/docs checks the links in the checkout, with their headings. Installing moves the files that they lead to.
func TestLinksLeadSomewhereInTheInstalledManual(t *testing.T) {
	build, dest := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(build, "share"), 0o755))
	layOut := exec.Command("deploy/package/lay-out", build, dest)
	layOut.Dir = "../.."
	if out, err := layOut.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	manual := os.DirFS(filepath.Join(dest, "share/doc/sidenote"))
	for _, name := range []string{"README.md", "reference/events.md", "event.schema.json"} {
		_, err := fs.Stat(manual, name)
		must(t, err)
	}
	link := regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	must(t, fs.WalkDir(manual, ".", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(page) != ".md" {
			return err
		}
		text, err := fs.ReadFile(manual, page)
		for _, found := range link.FindAllStringSubmatch(string(text), -1) {
			if _, err := fs.Stat(manual, filepath.Join(filepath.Dir(page), found[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		return err
	}))
}
