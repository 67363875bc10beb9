//go:build linux && amd64

package dist

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestInstall(t *testing.T) {
	dist := os.Getenv("SIDENOTE_DIST")
	if dist == "" {
		t.Skip("run `make test-dist`")
	}
	debs, _ := filepath.Glob(filepath.Join(dist, "sidenote_*.deb"))
	if len(debs) != 1 {
		t.Fatalf("%s holds %d packages, want one", dist, len(debs))
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	variables := []string{"DIST=" + dist, "CHECKOUT=" + checkout, "VERSION=" + strings.Split(filepath.Base(debs[0]), "_")[1]}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY"} { // a script has no home
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		variables = append(variables, name+"="+strings.TrimSpace(string(value)))
	}
	testscript.Run(t, testscript.Params{
		Dir:       "testdata",
		Setup:     func(env *testscript.Env) error { env.Vars = append(env.Vars, variables...); return nil },
		Condition: func(name string) (bool, error) { return name == "root" && os.Geteuid() == 0, nil },
	})
}
