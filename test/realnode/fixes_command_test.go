//go:build unix

package realnode

import (
	"fmt"
	"net/http"
)

const queryNotes = "spacetime sql trial '" + allNotes + "'"

// commandFixes are for errors of the spacetime command.
var commandFixes = []fix{
	{
		name: "node not started", slug: "connection-refused", needs: spacetimeCommand,
		provoke: func(s *site) { s.stop() },
		says:    []string{"start the node"},
		follow:  func(s *site) { s.demand(http.MethodGet, "/v1/ping", "", nil) },
	},
	{
		name: "command not on the path", slug: "spacetime-command-not-found", needs: spacetimeCommand,
		provoke: func(s *site) { s.sh("mkdir .local; mv bin .local") },
		follow: func(s *site) {
			const export = `export PATH="$HOME/.local/bin:$PATH"`
			s.expectInStep(export)
			s.command = export + "; " + s.command
		},
	},
	retyped("missing module file", "file-not-found-os-error", "Check the path",
		"spacetime publish -y --bin-path trail.wasm trial", publishModule),
	retyped("folder as module file", "is-a-directory", "Point the option at the file itself",
		"spacetime publish -y --bin-path keys trial", publishModule),
}

const publishModule = "spacetime publish -y --bin-path trial.wasm trial"

// retyped is a fix that consists in typing another command.
func retyped(name, slug, says, wrong, right string) fix {
	return fix{
		name: name, slug: slug, needs: spacetimeCommand, says: []string{says},
		provoke: func(s *site) { s.command = wrong },
		follow:  func(s *site) { s.command = right },
	}
}

const commandConfig = "cli/config/cli.toml"

// installCommand starts the node, and gives the site a spacetime command that is logged in as the owner.
// Its config names no server but that node: left to itself, the command would talk to Maincloud.
func (s *site) installCommand() {
	s.demand(http.MethodGet, "/v1/ping", "", nil)
	s.write(commandConfig, fmt.Sprintf("default_server = 'local'\nspacetimedb_token = %q\n\n%s",
		s.owner.token, serverConfig("local", s.addr)))
	s.write("bin/spacetime", fmt.Sprintf("#!/bin/sh\nexec '%s' --root-dir '%s' \"$@\"\n", s.spacetime, s.path("cli")))
	s.write("trial.wasm", string(s.module))
	s.sh("chmod +x bin/spacetime")
	s.command = queryNotes
}

func serverConfig(nickname, addr string) string {
	return fmt.Sprintf("[[server_configs]]\nnickname = %q\nhost = %q\nprotocol = 'http'\n", nickname, addr)
}

func (s *site) runCommand() (failure string) {
	output, err := s.try(s.command)
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%s\n%v", output, err)
}
