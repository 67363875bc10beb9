package sources

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Whatever else a log file holds, an entry counts as held only if its copy is there.
func FuzzNodeLog(f *testing.F) {
	for _, seed := range []string{"", "\x00\x00\x00", "\x1b[2m", "Z\r\n", strings.Repeat("x", 200<<10) + "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, noise string) {
		if strings.Contains(noise, "T") {
			t.Skip("it might hold a stamp of its own")
		}
		path := filepath.Join(t.TempDir(), "node.log")
		text := noise + "\n2025-03-01T10:00:00.000100Z  INFO a\n" + noise + "\n\x1b[2m2025-03-01T10:00:02.000100Z\x1b[0m b\n" + noise
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		log := nodeLog{list: func() []string { return []string{path} }}
		defer log.close()
		for second, want := range []bool{true, false, true, false} {
			if got := log.Holds(time.Date(2025, 3, 1, 10, 0, second, 0, time.UTC)); got != want {
				t.Errorf("second %d: held is %v", second, got)
			}
		}
	})
}
