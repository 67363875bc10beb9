// Package binary builds sidenote for the tests that run it.
package binary

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// variable names the binary. If it is set beforehand, that binary is tested and none is built.
const variable = "SIDENOTE_TEST_BINARY"

// Main builds the binary once, runs a package's tests and gives their exit status:
//
//	func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }
func Main(m *testing.M) int {
	if Path() != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "sidenote-test-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }() // it is temporary anyway
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "building sidenote:", err)
		return 1
	}
	return m.Run()
}

// Path gives the binary that [Main] built.
func Path() string { return os.Getenv(variable) }

func build(dir string) error {
	path := filepath.Join(dir, "sidenote")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path,
		"sidenote/cmd/sidenote").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	if err := os.Chmod(dir, 0o755); err != nil { // some tests run it as another user
		return err
	}
	return os.Setenv(variable, path)
}
