package nodetest

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/crypto/sha3"

	"sidenote/internal/node"
)

// A Database is one that was published to a [Node].
type Database struct {
	Name, Identity, Replica string
	Path                    node.Replica
	// Next is the number of its next transaction.
	Next uint64
	// Clock is the time of that transaction.
	Clock time.Time
	// Reducer makes that transaction. By default it is "buy".
	Reducer string
	// AutoInc makes each transaction rewrite a sequence.
	AutoInc bool

	n       *Node
	id      uint64
	stored  []byte // its identity
	program []byte // the hash of its first module
	commits map[uint64]Commit
	segment uint64 // the one that is written
	size    int64
	entries int64

	lastSnapshot string
	manifest     []byte
}

// A Commit says where a transaction was written.
type Commit struct {
	Segment        string
	Position, Size int64
}

// Owner is the identity that publishes every database. It reads the same in both directions.
const Owner = "c2001111111111111111111111111111111111111111111111111111111100c2"

var storedOwner, _ = hex.DecodeString(Owner)

const segmentHeader = "(ds)^2\x01\x00\x00\x00"

// Publish makes a database with its records, its transaction 0, its snapshot of that, and its module's log.
func (n *Node) Publish(name string) *Database {
	sum := sha256.Sum256([]byte(name))
	identity := append([]byte{0xc2, 0}, sum[2:]...)
	d := &Database{
		Name: name, Identity: hex.EncodeToString(identity), Replica: strconv.FormatUint(n.nextID+1, 10),
		Clock: Epoch, n: n, id: n.nextID, stored: identity, commits: map[uint64]Commit{},
	}
	slices.Reverse(d.stored)
	d.Path = n.Dir.Replica(d.Replica)
	n.nextID += 2

	const module = "\x00asm"
	keccak := sha3.NewLegacyKeccak256()
	keccak.Write([]byte(module))
	WriteFile(n.t, n.Dir.Program(hex.EncodeToString(keccak.Sum(nil))), module)
	d.program = keccak.Sum(nil)
	d.RecordOwner(storedOwner)
	n.Control.Set("replica", key(d.id+1),
		slices.Concat(le.AppendUint64(le.AppendUint64(nil, d.id+1), d.id), make([]byte, 8), []byte{1}))
	d.AddName(name)
	WriteFile(n.t, d.Path.Lock(), "")
	return d.Initialize().Snapshot()
}

func key(id uint64) string { return string(binary.BigEndian.AppendUint64(nil, id)) }

// RecordOwner writes its record in the control database, with an owner's identity as it is stored.
func (d *Database) RecordOwner(owner []byte) {
	d.n.Control.Set("database", key(d.id),
		slices.Concat(le.AppendUint64(nil, d.id), d.stored, owner, []byte{0}, d.program))
}

// AddName gives it another name.
func (d *Database) AddName(name string) { d.n.Control.Set("dns", name, d.stored) }

// Delete removes its records. Like a node, it leaves the replica and the name.
func (d *Database) Delete() {
	d.n.Control.Delete("database", key(d.id))
	d.n.Control.Delete("replica", key(d.id+1))
}

// Initialize begins its log, as a node does at a publish, or when it finds none.
func (d *Database) Initialize() *Database {
	const record = `{"level":"Info","ts":%d,"filename":"__spacetimedb__","message":"Database initialized"}` + "\n"
	log, _ := node.DailyLog(d.Path.ModuleLogs(), d.Clock)
	earlier, _ := os.ReadFile(log) // usually there is none
	WriteFile(d.n.t, log, fmt.Appendf(earlier, record, d.Clock.UnixMicro()))
	return d.BeginSegment(0).Write(int(d.setUp()) + 1)
}

// setUp is the transaction that holds the module.
func (d *Database) setUp() uint64 {
	if d.n.SchemasFirst {
		return 1
	}
	return 0
}

// Segment is the path of the segment that begins with a transaction.
func (d *Database) Segment(first uint64) string {
	return filepath.Join(d.Path.Commitlog(), fmt.Sprintf("%020d.stdb.log", first))
}

// Index is the path of that segment's index.
func (d *Database) Index(first uint64) string {
	return strings.TrimSuffix(d.Segment(first), "log") + "ofs"
}

// BeginSegment goes on in a new segment from any number, as a node does after it met damage.
func (d *Database) BeginSegment(first uint64) *Database {
	d.segment, d.Next, d.size, d.entries = first, first, int64(len(segmentHeader)), 0
	WriteFile(d.n.t, d.Segment(first), segmentHeader)
	WriteFile(d.n.t, d.Index(first), make([]byte, 64))
	return d
}

// Rotate takes a snapshot and begins the next segment.
func (d *Database) Rotate() *Database { return d.Snapshot().BeginSegment(d.Next) }

// Write adds transactions of about 200 bytes, each a call of its reducer. Every twentieth is in the index.
func (d *Database) Write(count int) *Database {
	var log, index []byte
	for range count {
		commit, position := d.Encode(100+int(d.Next%7)*8), d.size+int64(len(log))
		d.commits[d.Next] = Commit{d.Segment(d.segment), position, int64(len(commit))}
		if d.Next%20 == 0 && d.Next > d.segment {
			index = le.AppendUint64(le.AppendUint64(index, d.Next), uint64(position))
		}
		log, d.Next, d.Clock = append(log, commit...), d.Next+1, d.Clock.Add(time.Second)
	}
	Overwrite(d.n.t, d.Segment(d.segment), d.size, log)
	Overwrite(d.n.t, d.Index(d.segment), d.entries, index)
	d.size, d.entries = d.size+int64(len(log)), d.entries+int64(len(index))
	return d
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Encode gives the commit of the next transaction, with so many bytes of rows, and writes nothing.
func (d *Database) Encode(rows int) []byte {
	payload := append([]byte{0x20}, d.stored...)
	if d.Next < d.setUp() {
		payload = []byte("\x20\x08\x00\x00\x00st_table")
	} else if d.Next > d.setUp() {
		inputs := slices.Concat(Sized(cmp.Or(d.Reducer, "buy")), make([]byte, 48))
		inputs = le.AppendUint64(inputs, uint64(d.Clock.UnixMicro()))
		payload = append(le.AppendUint32([]byte{0xa0}, uint32(len(inputs))), inputs...)
	}
	for i := range rows {
		payload = append(payload, byte(uint64(i)*31+d.Next))
	}
	if d.Next == d.setUp() {
		copy(payload[1+len(d.stored):], storedOwner)
	}
	if d.AutoInc && d.Next > d.setUp() {
		payload = append(payload, "item_id_seq"...)
	}
	commit := le.AppendUint32(le.AppendUint16(le.AppendUint64(le.AppendUint64(nil, d.Next), 0), 1),
		uint32(len(payload)))
	commit = append(commit, payload...)
	return le.AppendUint32(commit, crc32.Checksum(commit, castagnoli))
}

// Compress packs a segment as a node does: in frames of 4 KiB, with a table of them.
func (d *Database) Compress(first uint64) *Database {
	var file, table []byte
	for plain := range slices.Chunk(ReadFile(d.n.t, d.Segment(first)), 4096) {
		frame := packer.EncodeAll(plain, nil)
		file = append(file, frame...)
		table = le.AppendUint32(le.AppendUint32(table, uint32(len(frame))), uint32(len(plain)))
	}
	table = le.AppendUint32(append(le.AppendUint32(table, uint32(len(table)/8)), 0), 0x8f92eab1)
	file = append(le.AppendUint32(le.AppendUint32(file, 0x184d2a5e), uint32(len(table))), table...)
	WriteFile(d.n.t, d.Segment(first), file)
	return d
}

var packer, _ = zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1)) // valid options

// Commit tells where a transaction was last written.
func (d *Database) Commit(transaction uint64) Commit { return d.commits[transaction] }

// FlipBit flips one bit in a transaction's rows.
func (d *Database) FlipBit(transaction uint64) {
	c := d.Commit(transaction)
	Flip(d.n.t, c.Segment, c.Position+c.Size-10, 3)
}

// BreakLength makes a transaction's length reach far beyond its segment.
func (d *Database) BreakLength(transaction uint64) {
	c := d.Commit(transaction)
	Flip(d.n.t, c.Segment, c.Position+21, 4)
}

// Scribble damages a transaction's rows beyond repair.
func (d *Database) Scribble(transaction uint64) {
	c := d.Commit(transaction)
	Overwrite(d.n.t, c.Segment, c.Position+c.Size-30, []byte("scribbled over"))
}

// Cut ends a segment so many bytes into a transaction.
func (d *Database) Cut(transaction uint64, into int64) {
	c := d.Commit(transaction)
	must(d.n.t, os.Truncate(c.Segment, c.Position+into))
}
