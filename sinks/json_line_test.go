package sinks

import (
	"math/rand/v2"
	"testing"

	"go.uber.org/zap"
)

func TestAStringIsWrittenAsZapWritesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 30_000 {
		value := make([]byte, random.IntN(40))
		for i := range value {
			value[i] = "ab ~!#[]\"\\"[random.IntN(8+n%3)]
		}
		if len(value) > 0 {
			value[random.IntN(len(value))] = byte(random.IntN(256))
		}
		var got, want jsonLine
		got.add(`"key":`, string(value))
		want.addField(zap.String("key", string(value)))
		if string(got.bytes) != string(want.bytes) {
			t.Fatalf("%q: got %s, want %s", value, got.bytes, want.bytes)
		}
	}
}
