package nodetest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// RealMetrics gives a reading of a real 2.8.3 node, such as "healthy.a". The one that ends in "b" is ten seconds later.
func RealMetrics(t testing.TB, name string) string {
	_, here, _, _ := runtime.Caller(0)
	unpacked, err := gzip.NewReader(bytes.NewReader(ReadFile(t, filepath.Join(filepath.Dir(here), "testdata", name+".prom.gz"))))
	must(t, err)
	text, err := io.ReadAll(unpacked)
	must(t, err)
	return string(text)
}

// ManyMetrics gives each database the figures of a reading's one game, and copies a reducer so that 20 have run.
func ManyMetrics(reading string, databases []*Database) string {
	identity := regexp.MustCompile(`c200[0-9a-f]{60}`).FindString(reading)
	var all strings.Builder
	for family := range strings.SplitAfterSeq(reading, "# HELP ") {
		var own, copied string
		for line := range strings.Lines(family) {
			if strings.Contains(line, identity) {
				own += line
			} else if !strings.HasPrefix(line, "# HELP ") {
				all.WriteString(line)
			}
			if strings.Contains(line, identity) && strings.Contains(line, `="say"`) {
				copied += line
			}
		}
		for i := range 14 {
			own += strings.ReplaceAll(copied, `="say"`, fmt.Sprintf(`="say%d"`, i))
		}
		for _, d := range databases {
			all.WriteString(strings.ReplaceAll(own, identity, d.Identity))
		}
		all.WriteString("# HELP ")
	}
	return all.String() + "\n"
}
