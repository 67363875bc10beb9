//go:build unix

package realnode

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"sidenote/internal/text"
)

const publishProject = "spacetime publish -y --module-path spacetimedb trial"

// rewritten is a fix that consists in changing the code of a module that does not build or publish.
func rewritten(name, slug, says, wrong, right string) fix {
	return fix{
		name: name, slug: slug, needs: rustProject, says: []string{says},
		provoke: func(s *site) { s.writeModule(wrong) },
		follow:  func(s *site) { s.writeModule(right) },
	}
}

// installProject gives the site the trial's module as source, and the tools of whoever runs the trial.
// All sites share one target folder, so that the module's dependencies are compiled once.
func (s *site) installProject() {
	must(s.T, os.CopyFS(s.path("spacetimedb"), os.DirFS("module")))
	s.edit("spacetimedb/Cargo.toml", "lto = true", "")
	s.cargoTarget = cmp.Or(s.cargoTarget, os.Getenv("CARGO_TARGET_DIR"), s.test.TempDir())
	must(s.T, os.MkdirAll(s.cargoTarget, 0o755))
	s.env = append(os.Environ(), "CARGO_TARGET_DIR="+s.cargoTarget)
	lock := text.ShellWord(filepath.Join(s.cargoTarget, "Cargo.lock"))
	s.sh(fmt.Sprintf("cd spacetimedb; cp %[1]s . || { cargo generate-lockfile; cp Cargo.lock %[1]s; }", lock))
	s.command = publishProject
}

// writeModule makes the project's source the trial's module, with this code after it.
func (s *site) writeModule(code string) {
	s.write("spacetimedb/src/lib.rs", string(read(s.T, "module/src/lib.rs"))+"\n"+code+"\n")
}

// publishModule has to succeed.
func (s *site) publishModule(code string) {
	s.Helper()
	s.writeModule(code)
	s.sh(publishProject)
}
