//go:build unix

package realnode

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
)

const (
	callTick       = `spacetime call trial tick '{"scheduled_id": 1, "scheduled_at": {"Interval": [5]}}'`
	publishUnasked = "spacetime publish --module-path spacetimedb trial"
)

var callFixes = []fix{
	retyped("enum as a bare word", "invalid-arguments-provided-for-reducer-for-da", `'{"mage": {}}'`,
		`spacetime call trial join 1 '{"x": 1, "y": 2}' Mage red`, joinGame).inGame(),
	retyped("date as an argument", "invalid-arguments-provided-for-reducer-for-da", "`'[1700000000000000]'`",
		`spacetime call trial report ann 2025-02-10 a,b hello 'a "b" c'`,
		"spacetime call trial report 0x"+strings.Repeat("c2", 32)+
			` '[1700000000000000]' '["a", "b"]' '"ff00"' 'a \"b\" c'`).inGame(),
	retyped("argument with a minus", "call-unexpected-argument", "`spacetime call -- <database> <reducer> -1`",
		"spacetime call trial write_note 99 -1",
		"spacetime call -- trial write_note 99 -1 && spacetime call trial erase_note 99"),
	retyped("call without a database", "http-400-cli", "give the database first",
		"spacetime call write_note 61 hello", callWriteNote).adding(1),
	retyped("scheduled reducer called by another", "call-of-private-function", "without `--anonymous`",
		callTick+" --anonymous", callTick).inGame(),
	retyped("reducer that refuses", "call-refused-by-reducer", "pass the check there",
		strings.Replace(joinGame, "join 1", "join 0", 1), joinGame).inGame(),
	retyped("private table", "no-such-table-0-if-the-table-exists-it-may", "query as the owner",
		sql("SELECT * FROM secret")+" --anonymous", sql("SELECT * FROM secret")).inGame(),
}

// atNode gives the commands of a fix the node's address as $NODE, and the owner's token as $TOKEN.
func (f fix) atNode() fix {
	return f.given(func(s *site) { s.env = append(s.env, "NODE="+s.addr, "TOKEN="+s.owner.token) })
}

func (f fix) withConfig(text string) fix {
	return f.given(func(s *site) { s.write("spacetime.json", text) })
}

const twoDatabases = `{"database": "trial", "children": [{"database": "trial-2"}]}`

var flagFixes = []fix{
	retyped("ping with a client's address", "cli-panics-on-protocol", "`http://` in place of `ws://`",
		"spacetime server ping ws://$NODE", "spacetime server ping http://$NODE").atNode().giving("online"),
	retyped("TLS to a plain port", "tls-wrong-version-number", "Use `http://`",
		sql(allNotes)+" -s https://$NODE", sql(allNotes)+" -s http://$NODE").atNode(),
	retyped("slash after the server", "http-404-cli", "no slash at the end",
		publishModule+" -s http://$NODE/", publishModule+" -s http://$NODE").atNode(),
	retyped("server added twice", "server-already-configured-for-host-host", "Use the nickname",
		"spacetime server add --url http://$NODE mine", sql(allNotes)+" -s local").atNode(),
	retyped("query without a database", "sql-command-names-no-database", "Name the database before the query",
		"spacetime sql '"+allNotes+"'", sql(allNotes)),
	retyped("database without a query", "sql-command-lacks-query", "Put the query after the database",
		"spacetime sql trial", sql(allNotes)),
	retyped("query with a prompt", "too-many-positional-arguments-for-interactive-mode", "drop `--interactive`",
		sql(allNotes)+" --interactive", sql(allNotes)),
	retyped("another program's flag", "logs-unexpected-argument", "`-n 100`",
		"spacetime logs trial --tail 100", "spacetime logs trial -n 100"),
	retyped("word for a number", "cli-option-needs-number", "leave the option out",
		"spacetime logs trial -n all", "spacetime logs trial"),
	retyped("value after a space", "publish-second-name", "`--yes=migrate`",
		"spacetime publish -b trial.wasm --yes migrate trial", "spacetime publish -b trial.wasm --yes=migrate trial"),
	retyped("name that is taken", "cannot-rename-to-because-it-already-is-in-use", "Choose another name",
		"spacetime rename --to trial trial-2", "spacetime rename --to trial-3 trial-2").
		given(shell(publishModule + "-2")),
	retyped("module flag for two databases", "cannot-use-module-specific-arguments-when", "Name one database",
		"spacetime publish -y --bin-path trial.wasm", publishModule).withConfig(twoDatabases),
	retyped("database outside the project", "no-database-target-matches-available-databas", "one of the names",
		publishModule+"s", publishModule).withConfig(twoDatabases),
	{
		name: "flag as a config key", slug: "config-key-config-key-is-not-supported-in-the", needs: spacetimeCommand,
		provoke: func(s *site) {
			s.write("spacetime.json", `{"database": "trial", "bin-path": "trial.wasm"}`)
			s.command = "spacetime publish -y"
		},
		says:   []string{"`wasm-file`"},
		follow: func(s *site) { s.edit("spacetime.json", "bin-path", "wasm-file") },
	},
	{
		name: "publish from another folder", slug: "could-not-detect-the-language-of-the-module-are-y",
		needs:   rustProject,
		provoke: func(s *site) { s.command = "cd keys; spacetime publish -y trial" },
		says:    []string{"`--module-path`"},
		follow:  func(s *site) { s.command += " --module-path ../spacetimedb" },
	},
	{
		name: "breaking change in a script", slug: "publishing-aborted-by-user", needs: rustProject,
		provoke: func(s *site) {
			const view = "#[spacetimedb::view(accessor = best, public)] " +
				"fn best(_ctx: &spacetimedb::ViewContext) -> Option<%s> { None }\n" + plainTag
			s.publishModule(fmt.Sprintf(view, "Note"))
			s.writeModule(fmt.Sprintf(view, "Tag"))
			s.command = publishUnasked
		},
		says:   []string{"`--break-clients`"},
		follow: func(s *site) { s.command += " --break-clients" },
	},
	{
		name: "publish after a new login", slug: "is-not-authorized-to-perform-action", needs: spacetimeCommand,
		provoke: func(s *site) {
			s.sh("cp " + commandConfig + " backup.toml; spacetime logout; spacetime login --server-issued-login local")
			s.command = publishModule
		},
		says: []string{"`spacetimedb_token` in a backup of `cli.toml`"},
		follow: func(s *site) {
			const oldToken = `$(grep spacetimedb_token backup.toml | cut -d'"' -f2)`
			s.typed("spacetime login --token <token>", "<token>", oldToken)
		},
	},
	retyped("identity as a token", "token-not-a-jwt", "`spacetime login --token <token>`",
		sql(allNotes), "spacetime login --token $TOKEN && "+sql(allNotes)).
		given(shell("spacetime login --token " + strings.Repeat("c2", 32))).atNode(),
}

const (
	asJSON    = " -H 'Content-Type: application/json'"
	callRoute = "database/trial/call/write_note"
	withToken = ` -H "Authorization: Bearer $(spacetime login show --token | awk 'END {print $NF}')"`
)

var postNote = fmt.Sprintf("%s%s -d '[61, %q]'", callRoute, asJSON, nextText)

// requested is a fix that consists in sending another HTTP request. Each is a route and curl's options.
func requested(name, slug, says, wrong, right string) fix {
	const curl = "curl -si --fail-with-body http://$NODE/v1/"
	return retyped(name, slug, says, curl+wrong, curl+right).atNode()
}

var requestFixes = []fix{
	requested("call with GET", "http-405", "with POST",
		callRoute, postNote).adding(1),
	requested("call without a content type", "http-expected-json-content-type", "`Content-Type: application/json`",
		callRoute+` -d '[61, "a"]'`, postNote).adding(1),
	requested("arguments in an object", "json-call-arguments-invalid", "a bare JSON array",
		callRoute+asJSON+` -d '{"args": [61, "a"]}'`, postNote).adding(1),
	requested("schema without a version", "http-bad-query-string", "`?version=9`",
		"database/trial/schema", "database/trial/schema?version=9"),
	requested("request without a token", "authorization-required", "the last word",
		"identity/websocket-token -X POST", "identity/websocket-token -X POST"+withToken),
	requested("token in quotes", "token-bad-base64", "the last word",
		`database/trial/logs -H "Authorization: Bearer '$TOKEN'"`, "database/trial/logs"+withToken),
	overPostgres("password for a token", "psql-password-is-no-token", "`PGPASSWORD=<token> psql ...`",
		"PGPASSWORD=secret psql -d trial", "PGPASSWORD=$TOKEN psql -d trial"),
}

// overPostgres is a fix that consists in calling psql in another way.
func overPostgres(name, slug, says, wrong, right string) fix {
	const query = " -c '" + allNotes + "'"
	return retyped(name, slug, says, wrong+query, right+query).atNode().given(func(s *site) {
		if _, err := exec.LookPath("psql"); err != nil {
			s.Skip("psql is not installed")
		}
		host, port, err := net.SplitHostPort(freeAddr(s.T))
		must(s.T, err)
		s.stop()
		s.flags, s.env = []string{"--pg-port", port}, append(s.env, "PGHOST="+host, "PGPORT="+port)
		s.mustStart()
	})
}
