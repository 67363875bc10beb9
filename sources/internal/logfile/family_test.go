package logfile

import "testing"

func TestStem(t *testing.T) {
	for name, want := range map[string]string{
		"a.log": "a.log", "a.log.1": "a.log", "a.log.12.gz": "a.log", "a.log.zst": "a.log", "a.log.old": "a.log",
		"a.log-20260301": "a.log", "a.log-2026-03-01T10:00:00.gz": "a.log", "a.log.2026-03-01": "a.log", "a-json.log.3": "a-json.log",
		"2026-03-01.log": "2026-03-01.log", "node-2.log": "node-2.log", "node-2": "node-2", "a.log.1.xz": "a.log.1.xz",
	} {
		if got := Stem(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
