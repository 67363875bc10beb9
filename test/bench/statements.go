package main

import "slices"

// A statement is a logging call. Its message has placeholders for values: {db} and {replica} are one of a few
// databases, {id}, {conn} and {n} are random, and {name} is one of some thousand words.
type statement struct{ level, span, place, message string }

func times(n int, statements ...statement) []statement { return slices.Repeat(statements, n) }

const (
	subscribe  = "crates/client-api/src/routes/subscribe.rs:"
	api        = "crates/client-api/src/lib.rs:"
	controller = "crates/core/src/host/host_controller.rs:"
	replayer   = "crates/datastore/src/locking_tx_datastore/replay.rs:"
	relational = "crates/engine/src/relational_db.rs:"
	durability = "crates/durability/src/imp/local.rs:"
	lockfile   = "crates/fs-utils/src/lockfile.rs:"
	starter    = "crates/standalone/src/subcommands/start.rs:"
	wasmtime   = "crates/core/src/host/wasmtime/wasmtime_module.rs:"
	manager    = "crates/core/src/subscription/module_subscription_manager.rs:"

	opening  = "try_init: "
	replica  = "/srv/stdb/data/replicas/{replica}"
	aClient  = "unknown ip with Identity {id} and ConnectionId {conn}"
	database = "[{db}] DATABASE: "
)

// healthyNode has the statements of a 2.8 node, each as often as in a real log of two publishes, 24 clients and a
// restart. That includes the harmless warnings, which become events.
var healthyNode = slices.Concat(
	times(24,
		statement{"DEBUG", "", subscribe + "256", "websocket: New client connected from " + aClient},
		statement{"DEBUG", "", subscribe + "266", "websocket: client_connected returned Ok for " + aClient},
		statement{"DEBUG", "", subscribe + "291", "websocket: Database accepted connection from " + aClient +
			"; spawning ws_client_actor and ClientConnection"},
		statement{"DEBUG", "", api + "149", `sql="SELECT name FROM {name} WHERE level > {n}"`}),
	times(10, statement{" INFO", opening, replayer + "56", "[{db}] Loaded 40% ({n}/{n})"}),
	times(3,
		statement{"DEBUG", opening, lockfile + "216", "Acquired lock on " + replica + "/db.lock"},
		statement{"DEBUG", opening, lockfile + "274", "Released lock on " + replica + "/db.lock"},
		statement{" INFO", opening, relational + "301", database + "durable_tx_offset is Some({n})"},
		statement{" INFO", opening, replayer + "42", database + "applying transaction history..."},
		statement{" INFO", opening, replayer + "86", database + "applied transaction history"},
		statement{" INFO", opening, replayer + "88", database + "rebuilt state after replay"},
		statement{" INFO", opening, controller + "903",
			"launching module db={db} replica={replica} program={id} host_type=Wasm"}),
	times(2,
		statement{" INFO", "", starter + "264", "Starting SpacetimeDB listening on 127.0.0.1:3000"},
		statement{" WARN", "", starter + "285", "PostgreSQL wire protocol server disabled"},
		statement{" INFO", "", starter + "289", "Shutting down server..."},
		statement{" INFO", opening, durability + "135", "open local durability"},
		statement{" INFO", "", durability + "367", "close local durability"},
		statement{" INFO", "durability::local::actor: ", durability + "270", "starting durability actor"},
		statement{" INFO", "durability::local::actor: ", durability + "317", "exiting durability actor"},
		statement{" INFO", "", "crates/engine/src/durability.rs:44",
			"[{db}] durability shut down at tx offset: Some({n})"},
		statement{" INFO", "", controller + "1464", "dropping host {db}/{replica}"},
		statement{" INFO", opening, controller + "1116", "loaded program {id} from the database host-type=Wasm"},
		statement{"DEBUG", "", "crates/core/src/host/module_host.rs:622", "init database"},
		statement{" INFO", opening, relational + "672", database + "no usable snapshot in snapshot repo"},
		statement{" INFO", opening, relational + "556", database + "read snapshot of tx_offset {n} in 3.{n}ms"},
		statement{" INFO", "", "crates/engine/src/snapshot.rs:255",
			"Captured snapshot of database {db} at TX offset {n} in 6.{n}ms"},
		statement{" INFO", "", "crates/engine/src/update.rs:263", "Running database update steps: {db}"},
		statement{" INFO", opening, "crates/commitlog/src/commitlog.rs:67",
			"repo " + replica + "/clog: resuming last segment: {n}"},
		statement{" INFO", "", "crates/datastore/src/locking_tx_datastore/mut_tx.rs:3136",
			"[{db}]: Traversed {n} unexpired views to collect and delete a batch of 0 expired views"}),
	times(1,
		statement{" INFO", "", controller + "996", "updating `{db}` from {id} to {id}"},
		statement{" INFO", "", "crates/engine/src/update.rs:290", "Creating table `{name}`"},
		statement{" INFO", "", "crates/core/src/host/wasm_common/module_host_actor.rs:693",
			"Database updated, {db} host-type=Wasm"},
		statement{" INFO", "", "crates/snapshot/src/lib.rs:903",
			"[{db}] SNAPSHOT 00000000000000000000: Hardlinked {n} objects and wrote {n} objects"},
		statement{"DEBUG", "", "crates/standalone/src/lib.rs:363",
			"Desired replica count 1 for database {db} already satisfied"},
		statement{" WARN", "", "crates/engine/src/snapshot.rs:208",
			"database={db} SnapshotWorker: database state not set, call `SnapshotWorker::set_state`"},
		statement{" WARN", "", subscribe + "1368", "error flushing websocket: Trying to work with closed connection"},
		statement{"DEBUG", "eval_send: ", manager + "2172",
			"failed to send update message to client: client disconnected client.id=ClientActorId({id}@{conn}/{n})"}),
)

var healthyModule = []statement{
	{"DEBUG", "connected", "64", "client {conn} connected"},
	{"INFO", "join", "75", "{name} joined"},
	{"INFO", "say", "81", `chat: "see you at gate {n}"`},
	{"DEBUG", "disconnected", "68", "client {conn} left"},
}

// stormErrors are 30 errors that real nodes have logged.
var stormErrors = []statement{
	{" WARN", "", api + "167", "sql parser error: Expected an SQL statement, found: {name} at Line: 1, Column {n}"},
	{" WARN", "", api + "167", "no such table: `{name}`. If the table exists, it may be marked private."},
	{" WARN", "", api + "101", "`{name}` is not a valid table"},
	{" WARN", "", api + "167", "The literal expression `{name}` cannot be parsed as type `U32`"},
	{" WARN", "", api + "167", "Unsupported: SELECT * FROM {name} ORDER BY {name}"},
	{" WARN", "", api + "167", "SELECT * is not supported for joins"},
	{" WARN", "", api + "167", "IndexError: Unique constraint violation 'player_name_idx_btree' in table 'player': " +
		`column(s): '["name"]' value: "{name}{n}"`},
	{"ERROR", "", "crates/client-api/src/routes/database.rs:135", "Error while invoking procedure No such procedure"},
	{" WARN", "", wasmtime + "361", `Wasm has been running for 991.{n}ms funcall="{name}" database=Identity({db})`},
	{" WARN", "", "crates/core/src/host/scheduler.rs:632",
		"scheduled function `{name}` for database {db} is delayed by 1.{n}s, exceeding the 0.030s threshold"},
	{" WARN", "", "crates/core/src/host/wasm_common/module_host_actor.rs:685", "Database update failed: " +
		"DatastoreError: IndexError: Unique constraint violation 'chat_text_idx_btree' in table 'chat': " +
		`column(s): '["text"]' value: "{name}" @ {db}`},
	{"ERROR", "", api + "642", "internal error: abi version 10.{n} is not supported (host implements 10.5)"},
	{"ERROR", "", "crates/core/src/host/module_host.rs:681",
		"failed to create row-level security: `SELECT * FROM {name} WHERE owner = :sender`"},
	{"ERROR", "", subscribe + "858", `error executing message (reducer: Some("{name}")) (err: no such reducer)`},
	{" WARN", "", subscribe + "972",
		"Websocket receive error: WebSocket protocol error: Connection reset without closing handshake"},
	{"ERROR", "", "crates/core/src/host/module_host.rs:2077",
		"Error from client_disconnected transaction: no such module"},
	{" WARN", opening, "crates/commitlog/src/repo/mod.rs:342",
		replica + "/clog: invalid commit in segment {n}: checksum mismatch"},
	{" WARN", opening, "crates/commitlog/src/commitlog.rs:916", "error reading next commit: checksum mismatch"},
	{" WARN", "", "crates/engine/src/snapshot.rs:208", "database={db} SnapshotWorker: File exists (os error 17)"},
	{"ERROR", "", "crates/core/src/db/relational_db.rs:181", "Error capturing snapshot of database Identity({db}): " +
		`Snapshot(Io(Os { code: 17, kind: AlreadyExists, message: "File exists" }))`},
	{" WARN", "", "crates/commitlog/src/commitlog.rs:146", "Commit failed: No space left on device (os error 28)"},
	{" WARN", "", durability + "250",
		`error flushing commitlog: Os { code: 28, kind: StorageFull, message: "No space left on device" }`},
	{" WARN", opening, "crates/commitlog/src/repo/mod.rs:176",
		"failed to get offset index for segment {n}: Too many open files (os error 24)"},
	{"ERROR", opening, controller + "1102", "Failed to open database: DatastoreError: TableError: " +
		"Table with ID `{n}` not found in `st_table`. database={db} replica={replica}"},
	{"ERROR", "", "crates/pg/src/pg_server.rs:285",
		"PG: Authentication failed for identity `{conn}` on database {name}: Invalid token: InvalidToken"},
	{"ERROR", "", manager + "1639", `Query errored during tx update sql="SELECT p.* FROM player p ` +
		"JOIN {name} g ON p.id = g.player_id\" reason=TableId `{n}` does not exist"},
	{"ERROR", "", "crates/core/src/subscription/module_subscription_actor.rs:1719",
		"failed to unsubscribe views for disconnected client ({id}, {conn}): " +
			"DatastoreError: TableError: Table with ID `{n}` not found in `st_view`."},
	{"ERROR", "", api + "642", "internal error: no map named {name} for match {n}"},
	{" WARN", "", api + "167", "Non-inner joins are not supported"},
	{" WARN", "", wasmtime + "107", `Wasm has been running for 2.{n}s reducer="{name}" database=Identity({db})`},
}
