//go:build linux && cgo

package compat

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

// machineFolder stands in stored files for the temporary folder of a machine.
const machineFolder = "/stdb"

// A machine is a copy of testdata/machine, in which sidenote runs.
type machine struct {
	*testing.T
	dir string
}

func newMachine(t *testing.T) machine {
	t.Parallel()
	m := machine{t, t.TempDir()}
	must(t, os.CopyFS(m.dir, os.DirFS("testdata/machine")))
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m machine) read(name string) string {
	return strings.ReplaceAll(read(m.T, m.path(name)), m.dir, machineFolder)
}

func (m machine) write(name, text string) {
	must(m.T, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	must(m.T, os.WriteFile(m.path(name), []byte(strings.ReplaceAll(text, machineFolder, m.dir)), 0o644))
}

func (m machine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.Context(), binary.Path(), args...)
	cmd.Dir, cmd.Env = m.dir, []string{"HOME=" + m.dir} // no variable may name a receiver
	return cmd
}

// run gives the output of a command that must succeed without a warning.
func (m machine) run(args ...string) string {
	m.Helper()
	var stderr bytes.Buffer
	cmd := m.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "warning") {
		m.Fatalf("sidenote %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.ReplaceAll(string(out), m.dir, machineFolder)
}

// importJournal adds a file to the folder "journal", from text in journalctl's export format.
func (m machine) importJournal(export string) {
	remote := tools.Need(m.T, "systemd-journal-remote")
	must(m.T, os.MkdirAll(m.path("journal"), 0o755))
	out, err := exec.Command(remote, "-o", m.path("journal/system.journal"), m.path(export)).CombinedOutput()
	if err != nil {
		m.Fatalf("%v\n%s", err, out)
	}
}
