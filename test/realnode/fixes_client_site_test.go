//go:build unix

package realnode

import (
	"os"
	"strings"

	"sidenote/internal/text"
)

const (
	runClient   = "timeout 60 npx --no tsx main.ts"
	checkClient = "npx --no tsc && " + runClient
	theWork     = "// The work."

	generateBindings = "spacetime generate --lang typescript --out-dir <bindings> --module-path <module>"
)

// inClient is a fix for the TypeScript client, which lies in the site's folder.
func inClient(name, slug, says string, provoke, follow func(*site)) fix {
	return fix{
		name: name, slug: slug, needs: rustProject, says: []string{says}, follow: follow,
		provoke: func(s *site) {
			s.installClient()
			provoke(s)
		},
	}
}

// miswritten is a fix for a client that has the wrong code in place of the old.
func miswritten(name, slug, says, old, wrong, right string) fix {
	return inClient(name, slug, says, editing("main.ts", old, wrong), editing("main.ts", wrong, right))
}

// misused is a fix for what the client does once it has subscribed to the notes.
func misused(name, slug, says, wrong, right string) fix {
	return miswritten(name, slug, says, theWork, wrong, right)
}

// miscalled is a fix for the arguments of the client's call of add_item.
func miscalled(name, slug, says, wrong, right string) fix {
	call := func(fields string) string { return "await conn.reducers.addItem({ ...item, " + fields + " });" }
	return misused(name, slug, says, call(wrong), call(right)).withItems()
}

func editing(name, old, replacement string) func(*site) {
	return func(s *site) { s.edit(name, old, replacement) }
}

func running(command string) func(*site) { return func(s *site) { s.command = command } }

// typeChecked lets tsc find the mistake. The mended client has to run too.
func (f fix) typeChecked() fix { return f.besides(running(checkClient)) }

// withItems publishes the module that the bindings are from. Without it, the node has only the notes.
func (f fix) withItems() fix {
	return f.besides(func(s *site) { s.sh("spacetime publish -y --bin-path items.wasm trial") })
}

func (s *site) installClient() {
	if version, _ := s.try("node --version"); !strings.HasPrefix(version, "v20.") {
		s.Skip("the client's mistakes are made under Node.js 20")
	}
	must(s.T, os.CopyFS(s.root, os.DirFS("client")))
	s.writeModule(string(read(s.T, "client/items.rs")))
	s.env = append(s.env, "TRIAL_HOST="+s.addr, "SPACETIMEDB_SCHEMA_EXTRACTOR="+s.binary, "NO_COLOR=1")
	s.command = runClient
	if s.clientOrigin == "" {
		origin := s.test.TempDir()
		s.sh(`npm install --no-package-lock
			spacetime build --module-path spacetimedb
			cp "$CARGO_TARGET_DIR"/wasm32-unknown-unknown/release/trial.wasm items.wasm
			spacetime generate --lang typescript --out-dir module_bindings --bin-path items.wasm
			mv node_modules module_bindings items.wasm ` + text.ShellWord(origin))
		s.clientOrigin = origin
	}
	s.sh("from=" + text.ShellWord(s.clientOrigin) +
		`; ln -s "$from"/node_modules .; cp -r "$from"/module_bindings "$from"/items.wasm .`)
}

// npm changes the packages of this site alone.
func (s *site) npm(arguments string) {
	s.sh(`shared=$(readlink node_modules); rm node_modules; cp -a "$shared" node_modules; npm ` + arguments)
}

// generateOldBindings gives the client those of the module without items.
func (s *site) generateOldBindings() {
	s.sh("spacetime generate -y --lang typescript --out-dir module_bindings --bin-path trial.wasm")
}

func (s *site) generateAsTold() {
	s.typed(generateBindings, "<bindings>", "module_bindings", "<module>", "spacetimedb")
}
