package sinks

import (
	"encoding/binary"
	"math/bits"
	"strconv"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"sidenote/internal/text"
)

// A jsonLine is JSON while it is being written. Every value is followed by a comma, until close takes the last away.
// A key is given as JSON, with its colon.
type jsonLine struct{ bytes []byte }

var zapEncoder = zapcore.NewJSONEncoder(zapcore.EncoderConfig{})

func (l *jsonLine) raw(json string) { l.bytes = append(l.bytes, json...) }

// close ends an object or an array, which must not be empty.
func (l *jsonLine) close(bracket byte) {
	l.bytes[len(l.bytes)-1] = bracket
	l.bytes = append(l.bytes, ',')
}

func (l *jsonLine) add(key, value string) {
	l.raw(key)
	l.addString(value)
}

func (l *jsonLine) addPresent(key, value string) {
	if value != "" {
		l.add(key, value)
	}
}

// addName is for a constant that needs no escapes. Its key ends with the opening quote.
func (l *jsonLine) addName(key, name string) {
	if name != "" {
		l.bytes = append(append(append(l.bytes, key...), name...), `",`...)
	}
}

func (l *jsonLine) addNumber(key string, value int64) {
	l.bytes = append(strconv.AppendInt(append(l.bytes, key...), value, 10), ',')
}

// addPair is for a key that may need escapes too.
func (l *jsonLine) addPair(key, value string) {
	l.addString(key)
	l.bytes[len(l.bytes)-1] = ':'
	l.addString(value)
}

// addString copies printable ASCII, which is nearly all, and leaves any other string to zap.
func (l *jsonLine) addString(value string) {
	out := append(l.bytes, '"')
	for rest := value; ; {
		n := plainLength(rest)
		out = append(out, rest[:n]...)
		if n == len(rest) {
			l.bytes = append(out, '"', ',')
			return
		}
		if rest[n] != '"' && rest[n] != '\\' {
			l.encode(zap.String("", value), len(`{"":`))
			return
		}
		out, rest = append(out, '\\', rest[n]), rest[n+1:]
	}
}

func (l *jsonLine) addField(field zap.Field) { l.encode(field, len("{")) }

// encode has zap write an object of one field, and appends its inside from this offset on.
func (l *jsonLine) encode(field zap.Field, from int) {
	object, _ := zapEncoder.EncodeEntry(zapcore.Entry{}, []zap.Field{field}) // it writes to memory, and cannot fail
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
	last := len(s) - 8
	for at := 0; at < last; at += 8 {
		if marks := markNotPlain(wordOf(s[at : at+8])); marks != 0 {
			return at + bits.TrailingZeros64(marks)/8
		}
	}
	return last + bits.TrailingZeros64(markNotPlain(wordOf(s[last:])))/8
}

func wordOf(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s)) }

// markNotPlain makes plainLength's tests on eight bytes at once. It sets the top bit of the first that fails one.
func markNotPlain(word uint64) uint64 {
	const each = 0x0101010101010101
	controls, beyondASCII := word-each*' ', word+each
	quotes, backslashes := (word^each*'"')-each, (word^each*'\\')-each
	return (controls | beyondASCII | quotes | backslashes) & (each * 0x80)
}
