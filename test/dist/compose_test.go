//go:build linux

package dist

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"
)

// standIn is a node that says which signal it got, with its last breath.
const standIn = `#!/bin/sh
trap 'echo "got INT" >&2; exit 0' INT
trap 'echo "got TERM" >&2; exit 101' TERM
echo "$@"
for _ in $(seq 6000); do sleep 0.05; done
`

func TestComposeEntrypointPassesOnSignalsStatusAndStderr(t *testing.T) {
	for _, c := range []struct {
		signal syscall.Signal
		stderr string
		status int
	}{{syscall.SIGINT, "got INT\n", 0}, {syscall.SIGTERM, "got TERM\n", 101}} {
		t.Run(c.signal.String(), func(t *testing.T) {
			home := t.TempDir()
			must(t, os.WriteFile(filepath.Join(home, "spacetime"), []byte(standIn), 0o755))
			node := nodeCommand(t)
			node.Env = []string{"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH")}
			var stderr strings.Builder
			node.Stderr = &stderr
			stdout, err := node.StdoutPipe()
			must(t, err)
			must(t, node.Start())
			if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "start\n" {
				t.Errorf("the node's arguments are %q", line)
			}
			must(t, node.Process.Signal(c.signal))
			_, _ = io.Copy(io.Discard, stdout)
			_ = node.Wait() // the status is checked below

			copied, err := os.ReadFile(filepath.Join(home, "stderr.log"))
			must(t, err)
			if status := node.ProcessState.ExitCode(); status != c.status || stderr.String() != c.stderr || string(copied) != c.stderr {
				t.Errorf("status %d, stderr %q, file %q; want %d, and %q in both", status, &stderr, copied, c.status, c.stderr)
			}
		})
	}
}

// nodeCommand gives what Compose runs in the node's container.
func nodeCommand(t *testing.T) *exec.Cmd {
	text, err := os.ReadFile("../../deploy/compose.yaml")
	must(t, err)
	var compose struct {
		Services map[string]struct{ Entrypoint, Command []string }
	}
	must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "$$", "$")), &compose))
	node := compose.Services["node"]
	return exec.Command(node.Entrypoint[0], append(node.Entrypoint[1:], node.Command...)...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
