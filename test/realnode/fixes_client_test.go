//go:build unix

package realnode

import "slices"

// clientFixes are for mistakes in a TypeScript client.
var clientFixes = slices.Concat(clientProjectFixes, clientConnectionFixes, clientBindingsFixes, clientValueFixes)

const (
	importTables = "import { DbConnection, tables } from './module_bindings';"
	clientURI    = ".withUri(`ws://${host}`)"
	clientName   = ".withDatabaseName('trial')"
	clientQuery  = "[tables.note]"
	addItem      = "await conn.reducers.addItem(item);"
	eraseLast    = "await conn.reducers.eraseNote({ id: 60 });"
)

var clientProjectFixes = []fix{
	inClient("client without undici", "spacetimedb-sdk-no-global-websocket-found-on-no", "in its project",
		func(s *site) { s.npm("uninstall undici") }, func(s *site) { s.typed("npm install undici") }),
	inClient("client with the SDK of 1.x", "js-export-not-provided", "and then `spacetime generate`",
		func(s *site) { s.npm("install spacetimedb@1.6.2") },
		func(s *site) {
			s.typed("npm install spacetimedb@<version>", "<version>", newRelease)
			s.sh("spacetime generate --lang typescript --out-dir module_bindings --bin-path items.wasm")
		}),
	inClient("client with the last SDK of 1.x", "js-read-property-of-undefined", "fails while it loads",
		func(s *site) { s.npm("install spacetimedb@1.12.0") },
		func(s *site) { s.typed("npm install spacetimedb@<version>", "<version>", newRelease) }),
	inClient("client asks for an unknown version", "npm-no-matching-version", "`npm install <package>@<version>`",
		func(s *site) {
			s.npm("uninstall spacetimedb")
			s.command = "npm install spacetimedb@2.8.99"
		},
		func(s *site) {
			s.typed("npm view <package> versions", "<package>", "spacetimedb")
			s.command = "npm install spacetimedb@2.8.3 && " + runClient
		}),
	inClient("client run by plain node", "node-unknown-ts-extension", "`npx tsx <file>`",
		running("node main.ts"), running(runClient)),
	inClient("client without that script", "npm-missing-script", "`npm run` to list",
		running("npm run dev"), running("npm run | grep start && npm run start")),
	inClient("client for an old JavaScript", "ts-bigint-needs-es2020", "Set `target` to `ES2020`",
		editing("tsconfig.json", "ES2022", "ES2017"), editing("tsconfig.json", "ES2017", "ES2020")).typeChecked(),
	inClient("client under NodeNext", "ts-sdk-has-no-export", `"moduleResolution": "bundler"`,
		func(s *site) {
			s.sh("cp tsconfig.json bundler.json; sed -i~ -E 's/ESNext|bundler/NodeNext/' tsconfig.json")
		},
		func(s *site) { s.sh("mv bundler.json tsconfig.json") }).typeChecked(),
	miswritten("client imports the old package", "old-sdk-package-not-installed", "imports to `spacetimedb`",
		"'spacetimedb'", "'@clockworklabs/spacetimedb-sdk'", "'spacetimedb'"),
	miswritten("client imports the module's library", "js-server-library-in-old-node", "out of the client",
		importTables, importTables+" import 'spacetimedb/server';", importTables),
	miswritten("client imports a row's type", "ts-bindings-have-no-export", "from './module_bindings/types'",
		importTables, importTables+" import type { Note } from './module_bindings';",
		importTables+" import type { Note } from './module_bindings/types';").typeChecked(),
	miswritten("client calls require", "js-require-not-defined", "with `import`",
		importTables, importTables+" const fs = require('fs');", importTables+" import fs from 'fs';"),
}

var clientConnectionFixes = []fix{
	miswritten("client without an address", "uri-is-required-to-connect-to-spacetimedb", "Call `.withUri(",
		clientURI, "/* no address */", clientURI),
	miswritten("client's address without a scheme", "js-invalid-url", "starts with `ws://`",
		clientURI, ".withUri(`${host}`)", clientURI),
	inClient("client wants TLS", "error-connecting-to-spacetimedb", "A node without a proxy in front has no TLS",
		editing("main.ts", "`ws:", "`wss:"),
		func(s *site) {
			if output, err := s.try("spacetime server ping https://" + s.addr); err == nil {
				s.Fatalf("the ping was answered: %s", output)
			}
			s.typed("spacetime server ping http://<host>:<port>", "<host>:<port>", s.addr)
			s.edit("main.ts", "`wss:", "`ws:")
		}),
	inClient("client's variable not set", "database-name-or-address-is-required-to-connect-to", "export it",
		editing("main.ts", "'trial'", "process.env.TRIAL_NAME"), running("export TRIAL_NAME=trial; "+runClient)),
	miswritten("client reads Vite's variables", "js-vite-env-outside-vite", "read `process.env`",
		"process.env.TRIAL_HOST", "import.meta.env.VITE_HOST", "process.env.TRIAL_HOST"),
	miswritten("client names a module", "js-with-module-name-renamed", "`.withDatabaseName(...)`",
		clientName, ".withModuleName('trial')", clientName),
	miswritten("client with a bad saved token", "failed-to-verify-token-status-text", "without the saved token",
		clientName, clientName+".withToken('undefined')", clientName),
	miswritten("client reads local storage", "js-localstorage-not-defined", "pass what the file holds, if it exists",
		clientName, clientName+".withToken(localStorage.getItem('token'))",
		clientName+".withToken(await (await import('fs/promises')).readFile('token', 'utf8').catch(() => undefined))"),
	miswritten("client wants Brotli", "brotli-compression-is-not-supported-by-the-runtime", ".withCompression('gzip')",
		clientName, clientName+".withCompression('brotli')", clientName+".withCompression('gzip')"),
	miswritten("client is never built", "ts-builder-lacks-member", "end the chain with `.build()`",
		".build();", "; connection.db.note.count();", ".build(); connection.db.note.count();").typeChecked(),
	miswritten("client's identity too early", "js-identity-not-yet-hex", "`conn.identity?.toHexString()`",
		".build();", ".build(); connection.identity.toHexString();", ".build(); connection.identity?.toHexString();"),
	miswritten("client subscribes to nothing", "subscriptions-must-have-at-least-one-query", "at least one query",
		clientQuery, "[]", "['SELECT * FROM note']"),
	miswritten("client subscribes to its cache", "subscriptions-must-be-sql-strings-or-typed-queries",
		"Pass `tables.myTable`", clientQuery, "[conn.db.note]", clientQuery),
	miswritten("client's callback after subscribe", "js-callback-after-subscribe", "before the chain's last call",
		".subscribe([tables.note])", ".subscribe([tables.note]).onError(console.error)",
		".onError(console.error).subscribe([tables.note])"),
	miswritten("client unsubscribes twice", "unsubscribe-has-already-been-called", "Forget the handle",
		"await work(conn);", "subscription.unsubscribe(); subscription.unsubscribe();",
		"let kept = subscription; kept.unsubscribe(); kept = undefined; kept?.unsubscribe();"),
	misused("client subscribes as before 1.0", "ts-connection-lacks-member", "`conn.subscriptionBuilder().subscribe(",
		"conn.subscribe(tables.note);", "conn.subscriptionBuilder().subscribe(tables.note);").typeChecked(),
}

var clientBindingsFixes = []fix{
	inClient("client gets an unknown table", "ts-sdk-table-unknown-to-bindings", "on the source that is published",
		editing("main.ts", theWork, addItem), (*site).generateAsTold).withItems().besides(func(s *site) {
		s.sh(runClient)
		s.edit("main.ts", addItem, "")
		s.edit("main.ts", clientQuery, "'SELECT * FROM item'")
		s.generateOldBindings()
	}),
	inClient("client reads a new table", "js-table-missing-iter", "because it is new",
		editing("main.ts", theWork, "conn.db.item.iter();"), (*site).generateAsTold).
		withItems().besides((*site).generateOldBindings),
	miswritten("client's identity in a query", "subscription-identity-without-prefix", "`0x${identity.toHexString()}`",
		clientQuery, "`SELECT * FROM item WHERE owner_id = ${conn.identity}`",
		"`SELECT * FROM item WHERE owner_id = 0x${conn.identity.toHexString()}`").withItems(),
	misused("client's reducer in snake case", "js-reducer-not-a-function", "in camelCase",
		"await conn.reducers.erase_note({ id: 60 });", eraseLast).adding(-1),
	misused("client's arguments in a list", "ts-argument-of-wrong-type", "pass one object",
		"await conn.reducers.eraseNote(60);", eraseLast).typeChecked().adding(-1),
	misused("client deletes from its cache", "js-client-writes-cache", "call a reducer",
		"conn.db.note.delete(conn.db.note.id.find(60));", eraseLast).adding(-1),
	misused("client maps a table", "js-table-method-not-a-function", "`[...conn.db.myTable.iter()].map(...)`",
		"conn.db.note.map(n => n.text);", "[...conn.db.note.iter()].map(n => n.text);"),
	misused("client maps an iterator", "js-iterator-method-missing", "`[...conn.db.myTable.iter()]`",
		"conn.db.note.iter().map(n => n.text);", "[...conn.db.note.iter()].map(n => n.text);"),
	misused("client loops over one row", "js-result-not-iterable", "without a loop",
		"for (const n of conn.db.note.id.find(1)) n.text;", "conn.db.note.id.find(1).text;"),
	misused("client finds no row", "js-read-property-of-null", "Test for null",
		"conn.db.note.id.find(99).text;", "const n = conn.db.note.id.find(99); if (n) n.text;"),
	misused("client takes the context for the row", "ts-row-callback-takes-context", "`onInsert((ctx, row) => ...)`",
		"conn.db.note.onInsert(row => row.text);", "conn.db.note.onInsert((ctx, row) => row.text);").typeChecked(),
	misused("client reads any event's reducer", "ts-event-variant-not-narrowed", "ctx.event.tag === 'Reducer'",
		"conn.db.note.onInsert(ctx => ctx.event.value.reducer);",
		"conn.db.note.onInsert(ctx => { if (ctx.event.tag === 'Reducer') ctx.event.value.reducer; });").typeChecked(),
	miscalled("client's field in snake case", "ts-unknown-field-suggested", "in camelCase",
		"owner_id: Identity.zero()", "ownerId: Identity.zero()").typeChecked(),
	misused("client's call is refused", "ts-client-sender-error", "Catch the refusal",
		"await conn.reducers.addItem({ ...item, label: '' });",
		"try { await conn.reducers.addItem({ ...item, label: '' }) } catch (e) { console.log(e) }").withItems(),
}

var clientValueFixes = []fix{
	miscalled("client's number for a u64", "js-cannot-convert-to-bigint", "write `5n`", "id: 5", "id: 5n"),
	miscalled("client's id left out", "js-undefined-to-bigint", "still needs `0n`", "id: undefined", "id: 0n"),
	miscalled("client's enum as a string", "could-not-serialize-sum-type-unknown-tag", "`{ tag: 'Variant' }`",
		"kind: 'Sword'", "kind: { tag: 'Sword' }"),
	miscalled("client's Date for a timestamp", "ts-date-is-not-timestamp", "`Timestamp.fromDate(date)`",
		"made: new Date()", "made: Timestamp.fromDate(new Date())").typeChecked(),
	miscalled("client's text for an identity", "ts-not-an-identity", "`Identity.fromString(hex)`",
		"ownerId: '0'.repeat(64)", "ownerId: Identity.fromString('0'.repeat(64))").typeChecked(),
	miscalled("client's null for an option", "ts-null-for-optional", "`undefined` in place of `null`",
		"label: null", "label: undefined").typeChecked(),
	misused("client's text for a number", "ts-value-of-wrong-type", "`Number(x)`",
		"await conn.reducers.eraseNote({ id: '60' });", "await conn.reducers.eraseNote({ id: Number('60') });").
		typeChecked().adding(-1),
	misused("client adds a number to a bigint", "js-cannot-mix-bigint", "`x + 1n`",
		"conn.db.note.count() + 1;", "conn.db.note.count() + 1n;"),
	misused("client writes a bigint as JSON", "js-cannot-serialize-bigint",
		"(_, v) => typeof v === 'bigint' ? v.toString() : v",
		"JSON.stringify(item);", "JSON.stringify(item, (_, v) => typeof v === 'bigint' ? v.toString() : v);"),
	misused("client's Date from a timestamp", "js-invalid-time-value", "`toDate()`",
		"new Date(item.made).toISOString();", "item.made.toDate().toISOString();"),
}
