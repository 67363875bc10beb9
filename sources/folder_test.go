package sources

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLogsOfAFolder(t *testing.T) {
	const nodeLog, moduleLog = "logs/spacetime-standalone.log", "replicas/1/module_logs/2026-03-01.log"
	for name, c := range map[string]struct{ files, links, root, want string }{
		"dates":            {files: "x.log.20260301 x.log.20260302 x.log.20260303 x.log"},
		"numbers":          {files: "x.10.log x.2.log.gz x.1.log x.log"},
		"numbered logs":    {files: "shard.1.log shard.2.log shard.3.log"},
		"daily logs":       {files: "2026-03-01.log.1 2026-03-01.log 2026-03-02.log"},
		"files come first": {files: "z.log #a/x.log a/z.log a/b/x.log a-b/x.log"},
		"a link to a file": {files: "x.log", links: "current.log=x.log"},
		"a link to itself": {files: nodeLog + " " + moduleLog, links: "logs/logs=."},
		"links up and round": {
			files: nodeLog + " " + moduleLog, links: "logs/logs=. logs/data=.. logs/replicas=../replicas",
		},
		"a loop from within": {
			files: nodeLog + " " + moduleLog, links: "logs/logs=. logs/data=..", root: "logs",
			want: nodeLog + " logs/data/" + moduleLog,
		},
		"logs on another disk": {
			files: ".disk/spacetime-standalone.log " + moduleLog, links: "logs=.disk", want: nodeLog + " " + moduleLog,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for file := range strings.FieldsSeq(c.files) {
				err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600))
				if err != nil {
					t.Fatal(err)
				}
			}
			for link := range strings.FieldsSeq(c.links) {
				from, to, _ := strings.Cut(link, "=")
				if err := os.Symlink(to, from); err != nil {
					t.Fatal(err)
				}
			}
			if c.want == "" {
				c.want = c.files
			}
			got := logsIn(filepath.Clean(c.root), func(err error) { t.Error(err) })
			if want := strings.Fields(filepath.FromSlash(c.want)); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
