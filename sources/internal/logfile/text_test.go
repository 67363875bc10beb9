package logfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
)

func TestAFileThatIsCompressedTwiceIsRefused(t *testing.T) {
	stored := []byte("a line\n")
	for range 2 {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(stored)
		_ = w.Close()
		stored = packed.Bytes()
	}
	if _, err := OpenText(bytes.NewReader(stored)); err == nil || !strings.Contains(err.Error(), "compressed twice") {
		t.Errorf("got %v", err)
	}
}

// A socket that was reset says so once, and then reads as ended.
func TestAnErrorThatIsGivenOnceIsNoEndOfTheLog(t *testing.T) {
	for _, start := range []string{"a", "abc", "a line\n"} {
		text, err := OpenText(iotest.TimeoutReader(strings.NewReader(start)))
		if err == nil {
			_, err = io.ReadAll(text)
		}
		if !errors.Is(err, iotest.ErrTimeout) {
			t.Errorf("after %q: got %v", start, err)
		}
	}
}
