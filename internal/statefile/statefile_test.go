package statefile

import (
	"errors"
	"path/filepath"
	"testing"

	"sidenote/internal/statefile/bounded"
)

func TestWhatIsWrittenCanBeRead(t *testing.T) {
	path, largest := filepath.Join(t.TempDir(), "state"), make([]byte, int(MaxSize))
	file := File{Path: path}
	if err := file.Replace(largest); err != nil {
		t.Fatal(err)
	}
	if err := file.Replace(append(largest, '1')); !errors.Is(err, MaxSize) {
		t.Errorf("one byte more gave %v", err)
	}
	if data, err := bounded.ReadFile(path, MaxSize); len(data) != len(largest) {
		t.Errorf("read %d bytes: %v", len(data), err)
	}
}
