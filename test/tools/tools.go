// Package tools finds the programs that tests run beside sidenote.
//
// Importing it extends PATH: first comes .tools/bin, where deploy/install-packages unpacks what
// the machine lacks, and last come the folders of Debian's daemons.
package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func init() {
	unpacked, err := filepath.Abs("../../.tools/bin") // a test starts in its package's folder, two levels down
	if err == nil {
		folders := []string{unpacked, os.Getenv("PATH"), "/usr/sbin", "/lib/systemd"}
		err = os.Setenv("PATH", strings.Join(folders, string(os.PathListSeparator)))
	}
	if err != nil {
		panic(err)
	}
}

// Need gives a program's path. If there are args, the program must also succeed with them.
// Otherwise the test is skipped, or fails in CI.
func Need(tb testing.TB, program string, args ...string) string {
	tb.Helper()
	var out []byte
	path, err := exec.LookPath(program)
	if err == nil && len(args) > 0 {
		out, err = exec.Command(path, args...).CombinedOutput()
	}
	if err != nil {
		stop := tb.Skipf
		if os.Getenv("CI") != "" {
			stop = tb.Fatalf
		}
		stop("this test needs %s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return path
}
