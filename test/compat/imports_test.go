package compat

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// mayImport is the table of docs/architecture.md. A folder's packages may also import each other.
// Any other folder in internal/ is a helper, which all may import and which imports nothing of ours.
var mayImport = map[string][]string{
	"patterns":             {},
	"annotator":            {"patterns"},
	"sources":              {"annotator", "internal/node"},
	"internal/node":        {},
	"internal/check":       {"internal/node", "patterns"},
	"internal/observe":     {"internal/check", "internal/node"},
	"internal/incident":    {"annotator", "patterns", "internal/check", "internal/node"},
	"internal/backup":      {"internal/check", "internal/node", "patterns"},
	"internal/outfile":     {},
	"internal/health":      {"internal/incident", "annotator", "patterns", "internal/node", "internal/outfile"},
	"sinks":                {"annotator", "internal/incident", "patterns", "internal/outfile", "internal/check", "internal/node"},
	"cmd/internal":         {},
	"cmd/sidenote-extract": {"patterns", "cmd/internal"},
	"cmd/sidenote": {
		"patterns", "annotator", "sources", "sinks", "cmd/internal",
		"internal/node", "internal/check", "internal/observe", "internal/incident", "internal/health", "internal/outfile",
		"internal/backup",
	},
}

func TestImportsFollowTheArchitecture(t *testing.T) {
	for _, fault := range forbiddenImports(t, os.DirFS(root)) {
		t.Error(fault)
	}
}

// folderOf gives the row of the table, or the helper, that a path lies in.
func folderOf(name string) string {
	top, rest, _ := strings.Cut(name, "/")
	if top == "internal" || top == "cmd" {
		second, _, _ := strings.Cut(rest, "/")
		return top + "/" + second
	}
	return top
}

func isHelper(folder string) bool {
	return strings.HasPrefix(folder, "internal/") && mayImport[folder] == nil
}

// forbiddenImports reads the files itself, so that those of every system and build tag count. Tests do not.
func forbiddenImports(t *testing.T, tree fs.FS) (faults []string) {
	imports := 0
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "test" || entry.Name() == "testdata" || name != "." && name[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		from := folderOf(name)
		if mayImport[from] == nil && !isHelper(from) {
			faults = append(faults, name+" is in no folder of the architecture")
		}
		for _, imported := range ourImports(t, tree, name) {
			imports++
			to := folderOf(imported)
			if to != from && !slices.Contains(mayImport[from], to) && (!isHelper(to) || isHelper(from)) {
				faults = append(faults, fmt.Sprintf("%s may not import %s", name, imported))
			}
		}
		return nil
	}))
	if imports == 0 {
		t.Fatal("found no imports")
	}
	return faults
}

func ourImports(t *testing.T, tree fs.FS, name string) (ours []string) {
	source, err := fs.ReadFile(tree, name)
	must(t, err)
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	must(t, err)
	for _, spec := range file.Imports {
		if imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), "sidenote/"); isOurs {
			ours = append(ours, imported)
		}
	}
	return ours
}

func TestWhichImportsAreForbidden(t *testing.T) {
	for _, c := range []struct {
		file, imports string
		allowed       bool
	}{
		{"sinks/report/a.go", "internal/incident", true},
		{"sinks/report/a.go", "sinks/internal/post", true},
		{"patterns/a.go", "internal/text", true},
		{"internal/check/a.go", "internal/node/commitlog", true},
		{"internal/check/a.go", "internal/incident", false},
		{"sinks/otlp/a_windows.go", "internal/observe", false},
		{"sources/internal/journal/a.go", "patterns", false},
		{"internal/node/commitlog/a.go", "annotator", false},
		{"internal/text/a.go", "internal/paths", false},
		{"cmd/sidenote-extract/a.go", "annotator", false},
		{"util/a.go", "internal/text", false},
	} {
		source := fmt.Sprintf("//go:build !cgo\n\npackage p\nimport _ %q", "sidenote/"+c.imports)
		faults := forbiddenImports(t, fstest.MapFS{c.file: {Data: []byte(source)}})
		if (len(faults) == 0) != c.allowed {
			t.Errorf("%s importing %s: %q", c.file, c.imports, faults)
		}
	}
}
