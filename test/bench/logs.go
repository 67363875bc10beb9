package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
)

// A statement is a logging call, with placeholders for values: ID, CONN and #.
type statement struct{ level, span, file, message string }

// What a node and its module write while clients come, query and go.
var (
	nodeStatements = slices.Concat(slices.Repeat([]statement{ // most of a real log
		{"DEBUG", "", "crates/client-api/src/routes/subscribe.rs", "websocket: New client connected from unknown ip with Identity ID and ConnectionId CONN"},
		{"DEBUG", "", "crates/client-api/src/routes/subscribe.rs", "websocket: client_connected returned Ok for unknown ip with Identity ID and ConnectionId CONN"},
		{"DEBUG", "", "crates/client-api/src/routes/subscribe.rs", "websocket: Database accepted connection from unknown ip with Identity ID and ConnectionId CONN; spawning ws_client_actor and ClientConnection"},
		{"DEBUG", "", "crates/client-api/src/lib.rs", `sql="SELECT * FROM player WHERE id = #"`},
	}, 4), []statement{
		{"DEBUG", "try_init: ", "crates/fs-utils/src/lockfile.rs", "Acquired lock on /srv/stdb/data/replicas/#/db.lock"},
		{" INFO", "try_init: ", "crates/engine/src/relational_db.rs", "[ID] DATABASE: durable_tx_offset is Some(#)"},
		{" INFO", "", "crates/datastore/src/locking_tx_datastore/replay.rs", "[ID] DATABASE: applied transaction history"},
		{" INFO", "", "crates/datastore/src/locking_tx_datastore/datastore.rs", "Capturing snapshot of database Identity(ID) at TX offset #"},
		{" INFO", "", "crates/datastore/src/locking_tx_datastore/mut_tx.rs", "[ID]: Traversed # unexpired views to collect and delete a batch of 0 expired views"},
		{" INFO", "", "crates/engine/src/update.rs", "Running database update steps: ID"},
		{" INFO", "durability::local::actor: ", "crates/durability/src/imp/local.rs", "starting durability actor"},
		{" INFO", "", "crates/core/src/host/host_controller.rs", "launching module db=ID replica=1 program=ID host_type=Wasm"},
	})
	moduleStatements = []statement{
		{"Debug", "connected", "src/lib.rs", "client CONN connected"},
		{"Info", "join", "src/lib.rs", "player # joined"},
		{"Info", "say", "src/lib.rs", `player # says "see you at the gate"`},
		{"Debug", "disconnected", "src/lib.rs", "client CONN left"},
	}
)

type format struct {
	name    string
	healthy []statement
	line    func(at time.Time, number int, s statement) string
}

const stampLayout = "2006-01-02T15:04:05.000000Z"

func nodeLine(at time.Time, number int, s statement) string {
	return fmt.Sprintf("%s %s %s%s:%d: %s", at.Format(stampLayout), s.level, s.span, s.file, 100+number%900, s.message)
}

var (
	nodeText = format{"node text", nodeStatements, nodeLine}
	coloured = format{"coloured text", nodeStatements, func(at time.Time, number int, s statement) string {
		return fmt.Sprintf("\x1b[2m%s\x1b[0m \x1b[32m%s\x1b[0m %s\x1b[2m%s\x1b[0m\x1b[2m:\x1b[0m\x1b[2m%d\x1b[0m\x1b[2m:\x1b[0m %s    ",
			at.Format(stampLayout), s.level, s.span, s.file, 100+number%900, s.message)
	}}
	moduleJSON = format{"module JSON", moduleStatements, func(at time.Time, number int, s statement) string {
		return fmt.Sprintf(`{"level":"%s%s","ts":%d,"target":"arena","filename":"src/lib.rs","line_number":%d,"function":"%s","message":%s}`,
			s.level[:1], strings.ToLower(s.level[1:]), at.UnixMicro(), 1+number%200, s.span, must(json.Marshal(s.message)))
	}}
	journalJSON = format{"journal JSON", nodeStatements, func(at time.Time, number int, s statement) string {
		const id = "22222222222222222222222222222222"
		return fmt.Sprintf(`{"_MACHINE_ID":"%[1]s","SYSLOG_IDENTIFIER":"spacetime","__CURSOR":"s=%[1]s;i=%[2]x;b=%[1]s;m=%[2]x;t=%[3]x;x=%[3]x",`+
			`"_RUNTIME_SCOPE":"system","_SYSTEMD_UNIT":"spacetimedb.service","_COMM":"spacetimedb-sta","_SYSTEMD_SLICE":"system.slice",`+
			`"__REALTIME_TIMESTAMP":"%[3]d","_CAP_EFFECTIVE":"0","_GID":"999","_EXE":"/stdb/bin/spacetimedb-standalone","_UID":"999",`+
			`"_SYSTEMD_CGROUP":"/system.slice/spacetimedb.service","_HOSTNAME":"node1","MESSAGE":%[4]s,"_PID":"774","_BOOT_ID":"%[1]s",`+
			`"_CMDLINE":"/stdb/bin/spacetimedb-standalone start --data-dir /stdb/data --listen-addr 127.0.0.1:3000 --jwt-key-dir /stdb/config",`+
			`"PRIORITY":"6","_STREAM_ID":"%[1]s","_TRANSPORT":"stdout","__MONOTONIC_TIMESTAMP":"%[2]d"}`,
			id, number, at.UnixMicro(), must(json.Marshal(nodeLine(at, number, s))))
	}}
)

// A sample is a generated log.
type sample struct {
	path         string
	bytes, lines int
	planted      []string // the errors' slugs, in order
}

// generate writes a log in which this percentage of lines are errors, drawn evenly from the catalog.
func (b *bench) generate(f format, percent int) sample {
	s := sample{path: b.path(fmt.Sprintf("%s-%d.log", strings.ReplaceAll(f.name, " ", "-"), percent))}
	file := must(os.Create(s.path))
	out := bufio.NewWriterSize(file, 1<<20)
	random := rand.New(rand.NewPCG(1, uint64(percent)))
	hex := func() string { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }
	errors := b.plantable()
	for at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC); s.bytes < b.size; at = at.Add(time.Duration(random.IntN(2000)) * time.Microsecond) {
		st, number := f.healthy[random.IntN(len(f.healthy))], fmt.Sprint(random.IntN(100_000))
		if random.IntN(100) < percent {
			record := errors[random.IntN(len(errors))]
			st.level, st.message = "ERROR", strings.Join(pieces(record), "item_"+number)
			if random.IntN(4) == 0 {
				st.message = "internal error: " + st.message
			}
			s.planted = append(s.planted, record.Slug)
		} else {
			for _, value := range [][2]string{{"ID", hex() + hex()}, {"CONN", hex()}, {"#", number}} {
				st.message = strings.ReplaceAll(st.message, value[0], value[1])
			}
		}
		s.bytes += must(out.WriteString(f.line(at, s.lines, st) + "\n"))
		s.lines++
	}
	check(out.Flush())
	check(file.Sync()) // so that writing it back does not disturb the runs
	check(file.Close())
	return s
}
