package logfile

import (
	"bytes"
	"strings"
	"testing"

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
