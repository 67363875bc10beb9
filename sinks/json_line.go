package sinks

import (
	"math/bits"
	"strconv"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"sidenote/internal/text"
)

// A jsonLine is JSON while it is being written. Every value is followed by a comma, until close takes the last away.
// A key is given as JSON, with its colon.
type jsonLine struct {
	bytes []byte
	zap   zapcore.Encoder
}

func newJSONLine() jsonLine { return jsonLine{zap: zapcore.NewJSONEncoder(zapcore.EncoderConfig{})} }

func (l *jsonLine) raw(json string) { l.bytes = append(l.bytes, json...) }

// close ends an object or an array, which must not be empty.
func (l *jsonLine) close(bracket byte) {
	l.bytes[len(l.bytes)-1] = bracket
	l.bytes = append(l.bytes, ',')
}

func (l *jsonLine) addPresent(key, value string) {
	if value != "" {
		l.add(key, value)
	}
}

func (l *jsonLine) addNumber(key string, value int64) {
	l.bytes = append(strconv.AppendInt(append(l.bytes, key...), value, 10), ',')
}

// addPair is for a key that may need escapes too.
func (l *jsonLine) addPair(key, value string) {
	l.add("", key)
	l.bytes = l.bytes[:len(l.bytes)-1]
	l.add(":", value)
}

// add copies printable ASCII, which is nearly all, and leaves any other string to zap.
func (l *jsonLine) add(key, value string) {
	out := append(append(l.bytes, key...), '"')
	for rest := value; ; {
		n := plainLength(rest)
		out = append(out, rest[:n]...)
		if n == len(rest) {
			l.bytes = append(out, '"', ',')
			return
		}
		if rest[n] != '"' && rest[n] != '\\' {
			l.raw(key)
			l.encode(zap.String("", value), len(`{"":`))
			return
		}
		out, rest = append(out, '\\', rest[n]), rest[n+1:]
	}
}

func (l *jsonLine) addField(field zap.Field) { l.encode(field, len("{")) }

// encode has zap write an object of one field, and appends its inside from this offset on.
func (l *jsonLine) encode(field zap.Field, from int) {
	object, _ := l.zap.EncodeEntry(zapcore.Entry{}, []zap.Field{field}) // it writes to memory, and cannot fail
	l.bytes = append(text.AppendPrintableJSON(l.bytes, object.Bytes()[from:object.Len()-len("}\n")]), ',')
	object.Free()
}

// plainLength counts the leading bytes that are printable ASCII, and neither a quote nor a backslash.
func plainLength(s string) int {
	if len(s) < 8 {
		for i := range len(s) {
			if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
				return i
			}
		}
		return len(s)
	}
	// Eight bytes are tested at a time, and the last eight may overlap those before.
	for at, last := 0, len(s)-8; ; at = min(at+8, last) {
		b := s[at : at+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// Each term sets the top bit of a byte that fails one of the tests above.
		const each = 0x0101010101010101
		failed := ((word - each*' ') | (word + each) | ((word ^ each*'"') - each) | ((word ^ each*'\\') - each)) & (each * 0x80)
		if failed != 0 {
			return at + bits.TrailingZeros64(failed)/8
		}
		if at == last {
			return len(s)
		}
	}
}
