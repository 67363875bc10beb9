//go:build unix

package realnode

import (
	"fmt"
)

const publishModule = "spacetime publish -y --bin-path trial.wasm trial"

// A trial ends by comparing each note with noteText, so these write what it expects.
var (
	nextText      = noteText(allRows + 1)
	callWriteNote = "spacetime call trial write_note 61 '" + nextText + "'"
	insertNote    = "INSERT INTO note (id, text) VALUES (61, '" + nextText + "')"
	updateNote    = "UPDATE note SET text = '" + noteText(1) + "' WHERE id = 1"
)

// With -y a command that is logged out asks the node for a token, and never offers a login on the web.
func sql(statement string) string { return fmt.Sprintf("spacetime sql -y trial %q", statement) }

// commandFixes are for errors of the spacetime command.
var commandFixes = []fix{
	{
		name: "node not started", slug: "connection-refused", needs: spacetimeCommand,
		provoke: func(s *site) { s.stop() },
		says:    []string{"start the node"},
		follow:  func(s *site) { s.mustStart() },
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
	retyped("file that is no module", "wasm-parse-bad-magic-number", "Give `--bin-path` the `.wasm` file",
		"spacetime publish -y --bin-path data/metadata.toml trial", publishModule),
	retyped("capitals in a database's name", "invalid-characters-in-database-name", "`my-game-2`",
		"spacetime publish -y --bin-path trial.wasm My_Game_2", "spacetime publish -y --bin-path trial.wasm my-game-2"),
	retyped("another identity publishes", "is-not-authorized-to-perform-action", "publish under a new name",
		publishModule+" --anonymous", publishModule+"-2 --anonymous"),
	retyped("misspelt reducer", "no-such-reducer-or-procedure-name-for-database", "Use a name from the list",
		"spacetime call trial writeNote 61 hello", callWriteNote).adding(1),
	retyped("missing argument", "invalid-arguments-provided-for-reducer-for-da", "one argument for each parameter",
		"spacetime call trial write_note 61", callWriteNote).adding(1),
	retyped("missing flag", "describe-needs-json-flag", "`spacetime describe <database> --json`",
		"spacetime describe trial", "spacetime describe trial --json"),
	retyped("unknown nickname", "no-such-saved-server-configuration-server-add-a", "Use a nickname from",
		"spacetime server set-default locl",
		"spacetime server list | grep local && spacetime server set-default local"),
	retyped("columns in a subscription", "column-projections-are-not-supported-in-subscripti",
		"`SELECT * FROM <table>`",
		"spacetime subscribe -n 0 trial 'SELECT id FROM note'", "spacetime subscribe -n 0 trial '"+allNotes+"'"),
	retyped("write without the owner's token", "caller-is-not-authorized-to-run-sql-dml-stateme",
		"without `--anonymous`", sql(updateNote)+" --anonymous", sql(updateNote)),
	retyped("misspelt statement", "sql-not-a-statement", "`SELECT * FROM <table>`",
		sql("SELEC * FROM note"), sql(allNotes)),
	retyped("table in capitals", "no-such-table-0-if-the-table-exists-it-may", "letter case included",
		sql("SELECT * FROM Note"), sql(allNotes)),
	retyped("string in double quotes", "0-is-not-in-scope", "put a string in single quotes",
		sql(allNotes+` WHERE text = "hello"`), sql(allNotes+" WHERE text = 'hello'")),
	retyped("number out of range", "the-literal-expression-literal-cannot-be-parse", "within the column's range",
		sql(allNotes+" WHERE id < 5000000000"), sql(allNotes+" WHERE id < 4000000000")),
	retyped("TOP", "unsupported-select-clause", "after LIMIT, in place of TOP",
		sql("SELECT TOP 10 * FROM note"), sql(allNotes+" LIMIT 10")),
	retyped("count without a name", "aggregate-expressions-must-have-column-aliases", "`SELECT COUNT(*) AS n FROM",
		sql("SELECT COUNT(*) FROM note"), sql("SELECT COUNT(*) AS n FROM note")),
	retyped("key that is taken", "unique-constraint-violation-in-table-co", "update that row instead",
		sql("INSERT INTO note (id, text) VALUES (1, 'new')"), sql(updateNote)),
	retyped("insert without a column", "the-number-of-fields-nfields-in-the-insert-doe", "Name every column",
		sql("INSERT INTO note (id) VALUES (61)"), sql(insertNote)).adding(1),
	{
		name: "database on another server", slug: "failed-to-find-database-name-or-identity", needs: spacetimeCommand,
		provoke: func(s *site) {
			other := newSite(s.T, s.bench, s.TempDir())
			other.mustStart()
			s.edit(commandConfig, "[[", serverConfig("other", other.addr)+"[[")
			s.sh("spacetime server set-default other")
		},
		says:   []string{"`--server local`"},
		follow: func(s *site) { s.command += " --server local" },
	},
	{
		name: "clearing a locked database", slug: "database-is-locked-and-cannot-be-reset-with-dele", step: 1,
		needs: spacetimeCommand,
		provoke: func(s *site) {
			s.sh("spacetime lock trial")
			s.command = publishModule + " --delete-data"
		},
		says:   []string{"publish with `--delete-data`, which destroys all its data"},
		follow: func(s *site) { s.typed("spacetime unlock <database>", "<database>", "trial") }, lost: allRows,
	},
	{
		name: "deleting a locked database", slug: "http-403-cli", step: 2, needs: spacetimeCommand,
		provoke: func(s *site) {
			s.sh("spacetime lock trial")
			s.command = "spacetime delete -y trial"
		},
		follow: unlockAndDelete, lost: allRows,
	},
	{
		name: "deleting a locked database over HTTP", slug: "database-is-locked-and-cannot-be-deleted-run-spa", step: 1,
		needs: spacetimeCommand,
		provoke: func(s *site) {
			s.sh("spacetime lock trial")
			s.command = fmt.Sprintf("curl -s --fail-with-body -X DELETE -H 'Authorization: Bearer %s' http://%s%s",
				s.owner.token, s.addr, databasePath)
		},
		follow: unlockAndDelete, lost: allRows,
	},
	{
		name: "another identity takes the name over", slug: "is-not-authorized-to-perform-action", step: 2,
		needs: spacetimeCommand,
		provoke: func(s *site) {
			s.owner.token = s.newToken()
			s.installCommand()
			s.command = publishModule
		},
		follow: func(s *site) {
			const anotherNode = "cli/data/metadata.toml" // where a plain `spacetime start` keeps its data
			s.write(anotherNode, "")
			s.stop()
			s.typed("spacetime server clear --data-dir <dir>", "spacetime", "yes | spacetime", "<dir>", "data")
			s.glob(anotherNode)
			s.mustStart()
		},
		lost: allRows,
	},
	{
		name: "no default server", slug: "no-default-server-configuration-set-an-existing-s", needs: spacetimeCommand,
		provoke: func(s *site) { s.edit(commandConfig, "default_server = 'local'", "") },
		follow:  func(s *site) { s.typed("spacetime server set-default <server>", "<server>", "local") },
	},
	{
		name: "broken cli.toml", slug: "toml-parse-error", needs: spacetimeCommand,
		provoke: func(s *site) { s.edit(commandConfig, "'http'", "http") },
		says:    []string{"strings need quotes"},
		follow:  func(s *site) { s.edit(commandConfig, "= http", "= 'http'") },
	},
	{
		name: "broken spacetime.json", slug: "failed-to-parse-config-file", needs: spacetimeCommand,
		provoke: func(s *site) { s.write("spacetime.json", "{\n=======\n\"database\": \"trial\"}") },
		says:    []string{"remove any merge conflict markers"},
		follow:  func(s *site) { s.edit("spacetime.json", "=======", "") },
	},
	{
		name: "new signing keys, in development", slug: "token-invalid-signature", needs: spacetimeCommand,
		provoke: replaceKeys,
		says:    []string{"repeat the command"},
		follow: func(s *site) {
			s.typed("spacetime logout")
			s.owner.token = "" // the node no longer takes it
		},
	},
	{
		name: "new signing keys, in production", slug: "token-invalid-signature", step: 1, needs: spacetimeCommand,
		provoke: replaceKeys,
		says:    []string{"old `id_ecdsa` and `id_ecdsa.pub` back and restart"},
		follow: func(s *site) {
			s.stop()
			s.sh("cp -p old-keys/* keys")
			s.mustStart()
		},
	},
}

// unlockAndDelete leaves a command that passes only if the database is gone and its name is free.
func unlockAndDelete(s *site) {
	s.typed("spacetime unlock <database>", "<database>", "trial")
	s.typed("spacetime delete <database>", "spacetime", "yes | spacetime", "<database>", "trial")
	s.command = "! " + sql(allNotes) + " && " + publishModule
}

func replaceKeys(s *site) {
	s.stop()
	s.sh("mv keys old-keys")
	s.mustStart()
}

// retyped is a fix that consists in typing another command.
func retyped(name, slug, says, wrong, right string) fix {
	return fix{
		name: name, slug: slug, needs: spacetimeCommand, says: []string{says},
		provoke: func(s *site) { s.command = wrong },
		follow:  func(s *site) { s.command = right },
	}
}

func (f fix) adding(rows int) fix {
	f.lost = -rows
	return f
}

const commandConfig = "cli/config/cli.toml"

// installCommand starts the node, and gives the site a spacetime command that is logged in as the owner.
// Its config names no server but that node: left to itself, the command would talk to Maincloud.
func (s *site) installCommand() {
	s.mustStart()
	s.write(commandConfig, fmt.Sprintf("default_server = 'local'\nspacetimedb_token = %q\n\n%s",
		s.owner.token, serverConfig("local", s.addr)))
	s.write("bin/spacetime", fmt.Sprintf("#!/bin/sh\nexec '%s' --root-dir '%s' \"$@\"\n", s.spacetime, s.path("cli")))
	s.write("trial.wasm", string(s.module))
	s.sh("chmod +x bin/spacetime")
	s.command = sql(allNotes)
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
