//go:build unix

package realnode

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func buildSidenote(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "sidenote")
	if out, err := exec.Command("go", "build", "-o", binary, "sidenote/cmd/sidenote").CombinedOutput(); err != nil {
		t.Fatalf("building sidenote: %v\n%s", err, out)
	}
	return binary
}

// loadModule returns the trial's module as WebAssembly.
func loadModule(t *testing.T) []byte {
	t.Helper()
	path := os.Getenv("SIDENOTE_NODE_MODULE")
	if path == "" {
		path = buildModule(t)
	}
	module, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("reading the module (SIDENOTE_NODE_MODULE takes an absolute path): %v", err)
	}
	return module
}

func buildModule(t *testing.T) string {
	t.Helper()
	const target = "wasm32-unknown-unknown"
	// In a copy, so that cargo leaves nothing in the checkout.
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("module")))
	cmd := exec.Command("cargo", "build", "--quiet", "--release", "--target", target, "--target-dir", "target")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building the module: %v\n%s\nInstall cargo and the %s target, or set SIDENOTE_NODE_MODULE to the built module.", err, out, target)
	}
	return filepath.Join(dir, "target", target, "release", "trial.wasm")
}
