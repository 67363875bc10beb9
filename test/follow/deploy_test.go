//go:build linux

package follow

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sidenote/test/internal/binary"
)

func TestUnitIsValidAndHardened(t *testing.T) {
	r := newRig(t)
	analyze := need(t, "systemd-analyze", "--version")
	unit := r.path("sidenote.service")
	r.append(unit, strings.Replace(r.read("../../deploy/sidenote.service"), "/usr/bin/sidenote", binary.Path(), 1))
	for _, args := range [][]string{
		{"verify", "--recursive-errors=no", unit},
		{"security", "--offline=true", "--threshold=20", unit},
	} {
		if out, err := exec.Command(analyze, args...).CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%s", args, err, out)
		}
	}
}

// Each sample runs with all its suggestions switched on. Flags point it away from this machine's
// node, journal and ports, so the keys that they override are only checked by name.
func TestSampleConfigs(t *testing.T) {
	t.Parallel()
	suggestion := regexp.MustCompile(`(?m)^# ([a-z-]+:( [^ ]+)?|  \w+: \w+)$`)
	catalog := regexp.MustCompile(`(?m)^catalog: .*$`)
	for _, name := range []string{"development", "server", "fleet"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			sample, err := os.ReadFile(filepath.Join("../../configs", name+".yaml"))
			r.must(err)
			r.append(r.path("own.json"), `{"slug": "own", "messagePattern": "fault (\\d+)", "solutions": ["Mend it."]}`)
			config := catalog.ReplaceAllString(suggestion.ReplaceAllString(string(sample), "$1"), "catalog: [own.json]")
			// The unit is read by the journal's tests, which have a journald of their own.
			r.append(r.path("config.yaml"), strings.Replace(config, "unit: [spacetimedb.service]", "unit: []", 1))
			r.launch("follow", "--config", "config.yaml", "--data-dir", "data", "--output", r.output,
				"--journal-out=false", "--listen", "127.0.0.1:0", "--otlp-endpoint", "")
			r.write(1)
			r.awaitOutput(map[string]string{
				"development": "fix: Mend it.",
				"server":      `"slug":"own"`,
				"fleet":       `"host":"node-1","labels":{"environment":"production"}`,
			}[name])
			r.stop()
			if r.stderr.count("warning") > 0 {
				t.Errorf("%s", &r.stderr)
			}
		})
	}
}

func TestManualListsEveryFlag(t *testing.T) {
	r := newRig(t)
	help, err := r.command("follow", "--help").Output()
	r.must(err)
	manual := r.read("../../docs/configuration.md")
	flags := regexp.MustCompile(`(?m)^ +(?:-\w, )?--([a-z-]+)`).FindAllStringSubmatch(string(help), -1)
	for _, flag := range flags {
		if name := flag[1]; name != "help" && name != "config" && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/configuration.md lacks %s", name)
		}
	}
	if len(flags) < 10 {
		t.Errorf("found only %d flags in\n%s", len(flags), help)
	}
}
