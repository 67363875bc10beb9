package frame

import (
	"encoding/binary"
	"slices"
	"strings"
)

// journalFields are the fields that [NewJournalRecord] asks for.
var journalFields = [...]string{"MESSAGE", "__CURSOR", "__REALTIME_TIMESTAMP", "PRIORITY", "SYSLOG_IDENTIFIER",
	"UNIT", "OBJECT_SYSTEMD_UNIT", "COREDUMP_UNIT", "_SYSTEMD_UNIT", "_STREAM_ID", "_LINE_BREAK",
	"CONTAINER_NAME", "CONTAINER_ID", "CONTAINER_PARTIAL_MESSAGE"}

// An journalExportReader reads a record of `journalctl -o export`: lines of NAME=VALUE
// up to a blank line. A value with control characters comes as NAME, a newline,
// the value's length in eight bytes, the value and a newline.
type journalExportReader struct {
	active bool
	offset int64
	values [len(journalFields)]clip

	inBinary bool
	target   *clip  // nil for a field of no interest
	length   []byte // the bytes of the length that have arrived
	missing  uint64 // bytes of the value and its newline
}

// journalExportLine reports whether the line belongs to an exported record.
func (f *Framer) journalExportLine(text string, offset int64) bool {
	e := &f.journalExport
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(text, "__CURSOR=") || !e.active && strings.HasPrefix(text, "__REALTIME_TIMESTAMP=") {
		f.endJournalExport()
		e.active, e.offset = true, offset
	}
	if !e.active {
		return false
	}
	name, value, isText := strings.Cut(strings.TrimSuffix(text, "\r"), "=")
	if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"+digits) != "" {
		f.endJournalExport()
		return name == "" && !isText
	}
	e.target = nil
	if i := slices.Index(journalFields[:], name); i >= 0 && len(e.values[i].bytes) == 0 {
		e.target = &e.values[i]
		e.target.append(value, MaxEntry)
	}
	e.inBinary, e.length = !isText, e.length[:0]
	return true
}

// takeBinary returns how many bytes at the start of text belong to a binary value.
func (e *journalExportReader) takeBinary(text string) int {
	if !e.inBinary {
		return 0
	}
	if len(e.length) < 8 {
		// The high bytes of a length are zero. If not, the file has been edited and this is text.
		if len(e.length) >= 4 && text[0] != 0 {
			e.inBinary = false
			return 0
		}
		e.length = append(e.length, text[0])
		if len(e.length) == 8 {
			e.missing = binary.LittleEndian.Uint64(e.length) + 1
		}
		return 1
	}
	n := min(uint64(len(text)), e.missing)
	if e.target != nil {
		e.target.append(text[:min(n, e.missing-1)], MaxEntry)
	}
	e.missing -= n
	e.inBinary = e.missing > 0
	return int(n)
}

func (f *Framer) endJournalExport() {
	e := &f.journalExport
	if !e.active {
		return
	}
	r := NewJournalRecord(func(name string) string {
		return e.values[slices.Index(journalFields[:], name)].finish(MaxEntry)
	})
	f.journal(&r, line{at: Position{Offset: e.offset}, truncated: e.values[0].cut})
	e.active, e.inBinary = false, false
	for i := range e.values {
		e.values[i].reset()
	}
}
