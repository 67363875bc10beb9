package compat

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Checking types takes seconds, where compiling all dependencies for another system takes a minute.
func TestTheBuildsForOtherSystemsAreWellTyped(t *testing.T) {
	for _, system := range []string{"darwin", "windows"} {
		t.Run(system, func(t *testing.T) {
			loaded, err := packages.Load(&packages.Config{
				Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo,
				Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system),
			}, "sidenote/cmd/sidenote")
			must(t, err)
			if len(loaded) != 1 || loaded[0].Types.Scope().Lookup("main") == nil {
				t.Fatalf("the command was not loaded: %v", loaded)
			}
			for p := range packages.Postorder(loaded) {
				for _, fault := range p.Errors {
					t.Error(fault)
				}
			}
		})
	}
}
