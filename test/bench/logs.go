package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

type format struct {
	name    string
	healthy []statement
	line    func(at time.Time, number int, s statement) string
}

const stampLayout = "2006-01-02T15:04:05.000000Z"

func nodeLine(at time.Time, _ int, s statement) string {
	return at.Format(stampLayout) + " " + s.level + " " + s.span + s.place + ": " + s.message
}

func colouredLine(at time.Time, _ int, s statement) string {
	dim := func(text string) string { return "\x1b[2m" + text + "\x1b[0m" }
	file, line, _ := strings.Cut(s.place, ":")
	return dim(at.Format(stampLayout)) + " \x1b[32m" + s.level + "\x1b[0m " + s.span +
		dim(file) + dim(":") + dim(line) + dim(":") + " " + s.message + "    "
}

func moduleLine(at time.Time, _ int, s statement) string {
	return fmt.Sprintf(`{"level":"%s%s","ts":%d,"target":"arena","filename":"src/lib.rs","line_number":%s,`+
		`"function":"%s","message":%s}`, s.level[:1], strings.ToLower(s.level[1:]), at.UnixMicro(),
		s.place[strings.IndexByte(s.place, ':')+1:], s.span, must(json.Marshal(s.message)))
}

func journalLine(at time.Time, number int, s statement) string {
	const id = "22222222222222222222222222222222"
	return fmt.Sprintf(`{"_MACHINE_ID":"%[1]s","SYSLOG_IDENTIFIER":"spacetime",`+
		`"__CURSOR":"s=%[1]s;i=%[2]x;b=%[1]s;m=%[2]x;t=%[3]x;x=%[3]x","_RUNTIME_SCOPE":"system",`+
		`"_SYSTEMD_UNIT":"spacetimedb.service","_COMM":"spacetimedb-sta","_SYSTEMD_SLICE":"system.slice",`+
		`"__REALTIME_TIMESTAMP":"%[3]d","_CAP_EFFECTIVE":"0","_GID":"999","_EXE":"/stdb/bin/spacetimedb-standalone",`+
		`"_UID":"999","_SYSTEMD_CGROUP":"/system.slice/spacetimedb.service","_HOSTNAME":"node1","MESSAGE":%[4]s,`+
		`"_PID":"774","_BOOT_ID":"%[1]s","_CMDLINE":"/stdb/bin/spacetimedb-standalone start --data-dir /stdb/data `+
		`--listen-addr 127.0.0.1:3000 --jwt-key-dir /stdb/config","PRIORITY":"6","_STREAM_ID":"%[1]s",`+
		`"_TRANSPORT":"stdout","__MONOTONIC_TIMESTAMP":"%[2]d"}`,
		id, number, at.UnixMicro(), must(json.Marshal(nodeLine(at, number, s))))
}

var (
	nodeText    = format{"node text", healthyNode, nodeLine}
	coloured    = format{"coloured text", healthyNode, colouredLine}
	moduleJSON  = format{"module JSON", healthyModule, moduleLine}
	journalJSON = format{"journal JSON", healthyNode, journalLine}
)

// A sample is a generated log.
type sample struct {
	path         string
	bytes, lines int
	// planted has each error's offset, with its slug if the generator knows it.
	planted map[int]string
}

// An errorSource draws an error, and gives its slug if it knows it.
type errorSource func(random *rand.Rand) (_ statement, slug string)

func fromStorm(random *rand.Rand) (statement, string) {
	return stormErrors[random.IntN(len(stormErrors))], ""
}

// fromCatalog draws evenly from the catalog's records, each at a call site of its own.
func (b *bench) fromCatalog() errorSource {
	records := b.plantable()
	messages := make([]string, len(records))
	for i, record := range records {
		messages[i] = strings.Join(pieces(record), "item_{n}")
	}
	return func(random *rand.Rand) (statement, string) {
		i := random.IntN(len(records))
		context := [...]string{"internal error: ", "", "", ""}[random.IntN(4)]
		place := "crates/core/src/host/instance_env.rs:" + strconv.Itoa(i+1)
		return statement{"ERROR", "", place, context + messages[i]}, records[i].Slug
	}
}

// generate writes a log of so many bytes, in which this percentage of lines are errors.
func (b *bench) generate(name string, size int, f format, percent int, errors errorSource) sample {
	s := sample{path: b.path(strings.ReplaceAll(name, " ", "-") + ".log"), planted: map[int]string{}}
	file := must(os.Create(s.path))
	out := bufio.NewWriterSize(file, 1<<20)
	random := rand.New(rand.NewPCG(1, uint64(percent)))
	for at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC); s.bytes < size; s.lines++ {
		st := f.healthy[random.IntN(len(f.healthy))]
		if random.IntN(100) < percent {
			st, s.planted[s.bytes] = errors(random)
		}
		st.message = withValues(st.message, random)
		s.bytes += must(out.WriteString(f.line(at, s.lines, st) + "\n"))
		at = at.Add(time.Duration(random.IntN(2000)) * time.Microsecond)
	}
	check(out.Flush())
	check(file.Sync()) // so that writing it back does not disturb the runs
	check(file.Close())
	return s
}

var (
	adjectives = strings.Fields("hot old low daily guild far local rare open own next lost top idle new big")
	nouns      = strings.Fields("hero item quest map chat coin tile team trade score spell pet zone mail bid loot")
)

// withValues fills a statement's placeholders.
func withValues(message string, random *rand.Rand) string {
	hex := func(r *rand.Rand) string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }
	word := func(list []string) string { return list[random.IntN(len(list))] }
	replica := 1 + random.Uint64N(3)
	var out strings.Builder
	for {
		before, after, found := strings.Cut(message, "{")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, rest, _ := strings.Cut(after, "}")
		switch name {
		case "db":
			own := rand.New(rand.NewPCG(replica, 0))
			out.WriteString("c200" + hex(own)[4:] + hex(own))
		case "replica":
			out.WriteString(strconv.FormatUint(replica, 10))
		case "id":
			out.WriteString("c200" + hex(random)[4:] + hex(random))
		case "conn":
			out.WriteString(hex(random))
		case "n":
			out.WriteString(strconv.Itoa(random.IntN(100_000)))
		case "name":
			out.WriteString(word(adjectives) + "_" + word(nouns) + "_" + word(nouns))
		default: // a brace of the message's own
			out.WriteString("{")
			rest = after
		}
		message = rest
	}
}
