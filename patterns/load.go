package patterns

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sidenote/internal/paths"
	"sidenote/internal/statefile/bounded"
)

// The limits of a record file, unpacked. Parsing YAML takes far more memory.
const maxJSON, maxYAML bounded.Limit = 64 << 20, 8 << 20

// Load reads the records of a file, or of all files below a folder in the order of their names, leaving hidden files
// out. A file is JSON, JSON lines or YAML, gzipped or not, whatever its name.
func Load(path string) ([]Record, error) {
	if !paths.IsFolder(path) {
		return loadFile(path)
	}
	var records []Record
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		more, err := loadFile(filepath.Join(path, name))
		records = append(records, more...)
		return err
	})
	return records, err
}

func loadFile(path string) ([]Record, error) {
	data, err := bounded.Decode(path, maxJSON, unpack)
	if err != nil {
		return nil, err
	}
	return decode(path, data)
}

func unpack(stored *bufio.Reader) (_ []byte, err error) {
	var unzipped io.Reader = stored
	if magic, _ := stored.Peek(2); string(magic) == "\x1f\x8b" { // the next read meets an error again
		if unzipped, err = gzip.NewReader(stored); err != nil {
			return nil, err
		}
	}
	text := bufio.NewReader(transform.NewReader(unzipped, unicode.BOMOverride(transform.Nop)))
	if start, _ := text.Peek(text.Size()); isJSON(start) { // likewise
		return bounded.ReadAll(text, maxJSON)
	}
	return bounded.ReadAll(text, maxYAML)
}
