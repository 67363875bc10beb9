//go:build linux

package follow

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
	"sidenote/test/tools"
)

func TestUnitsAreValidAndTheServiceIsHardened(t *testing.T) {
	r := newRig(t)
	analyze := tools.Need(t, "systemd-analyze", "--version")
	verify := []string{"verify", "--recursive-errors=no"}
	for _, name := range []string{"sidenote.service", "sidenote-backup.service", "sidenote-backup.timer"} {
		r.append(r.path(name), strings.Replace(r.read("../../deploy/"+name), "/usr/bin/sidenote", binary.Path(), 1))
		verify = append(verify, r.path(name))
	}
	for _, args := range [][]string{
		verify,
		{"security", "--offline=true", "--threshold=18", r.path("sidenote.service")},
	} {
		if out, err := exec.Command(analyze, args...).CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%s", args, err, out)
		}
	}
}

// The masks are those that systemd makes for InaccessiblePaths, and Docker for the Compose file's tmpfs.
func TestMaskedKeysAreNotCheckedAndRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	unshare := tools.Need(t, "unshare", "--mount", "setpriv", "--reuid=61000", "true")
	const asService = `exec setpriv --reuid=61000 --regid=61000 --clear-groups ` +
		`--inh-caps=+dac_read_search --ambient-caps=+dac_read_search "$0" check "$1" --fail-on warning`
	for name, mask := range map[string]string{
		"nothing":  `true`,
		"a folder": `mount -t tmpfs -o ro,mode=0000 none "$2"`,
		"a file":   `mount -t tmpfs none /run && install -m 0 /dev/null /run/m && mount -B /run/m "$2/id_ecdsa"`,
	} {
		t.Run(name, func(t *testing.T) {
			r, n := newRig(t), nodetest.NewAt(t, filepath.Join(t.TempDir(), "data"))
			n.Publish("shop")
			keys := filepath.Join(string(n.Dir), "keys")
			nodetest.WriteFile(t, keys+"/id_ecdsa", "made up")
			nodetest.WriteFile(t, keys+"/id_ecdsa.pub", "made up")
			nodetest.WriteFile(t, n.Dir.Config(), fmt.Sprintf("[certificate-authority]\n"+
				"jwt-priv-key-path = '%s/id_ecdsa'\njwt-pub-key-path = '%[1]s/id_ecdsa.pub'\n", keys))
			r.must(exec.Command("chown", "-R", "61001", string(n.Dir)).Run())
			r.must(exec.Command("chmod", "-R", "go=", string(n.Dir)).Run())
			out, err := exec.Command(unshare, "--mount", "sh", "-c", mask+" && "+asService,
				binary.Path(), string(n.Dir), keys).CombinedOutput()
			saysHidden := strings.Contains(string(out), "hidden from sidenote")
			if err != nil || saysHidden != (mask != "true") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestFollowTakesTheSystemsConfigIfNoSourceIsNamed(t *testing.T) {
	r := newRig(t)
	r.append(r.path("system.yaml"), "data-dir: data\nmin-severity: critical\noutput: other.jsonl\n")
	r.launch("follow", "--output", r.output)
	r.write(1)
	r.awaitOutput(`"message"`)
	r.stop()
	if r.stderr.count("system.yaml") != 1 {
		t.Errorf("%s", &r.stderr)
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
				"--journal-out=false", "--listen", "127.0.0.1:0", "--otlp-endpoint", "", "--node-url", "")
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

// The manual lists no keys itself: it says that each flag in the help is a key.
func TestEveryFlagIsAKeyOfTheConfig(t *testing.T) {
	r := newRig(t)
	help, err := r.command("follow", "--help").Output()
	r.must(err)
	flags := regexp.MustCompile(`(?m)^ +(?:-\w, )?--([a-z-]+)`).FindAllStringSubmatch(string(help), -1)
	for _, flag := range flags {
		if name := flag[1]; name != "help" && name != "config" {
			r.append(r.path("keys.yaml"), name+":\n")
		}
	}
	if out, err := r.command("version", "--config", r.path("keys.yaml")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	if len(flags) < 10 {
		t.Errorf("found only %d flags in\n%s", len(flags), help)
	}
}
