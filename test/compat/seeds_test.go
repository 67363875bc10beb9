package compat

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPropertyTestsAreSeeded(t *testing.T) {
	list := exec.Command("go", "list", "-f", "{{.ImportPath}} {{.TestImports}} {{.XTestImports}}", "./...")
	list.Dir = root
	packages, err := list.Output()
	must(t, err)
	const rapid, seeded = "pgregory.net/rapid", "sidenote/test/seeded"
	if !strings.Contains(string(packages), rapid) {
		t.Fatal("found no property tests")
	}
	for line := range strings.Lines(string(packages)) {
		name, imports, _ := strings.Cut(line, " ")
		if strings.Contains(imports, rapid) && !strings.Contains(imports, seeded) {
			t.Errorf("the tests of %s must import %s", name, seeded)
		}
	}
}
