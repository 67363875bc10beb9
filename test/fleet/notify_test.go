package fleet_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestAStormInAReplayIsAMessageAndACount(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 10_000)
	n.fail(t, "gamma", 1)
	hook, told := mock(t, http.StatusOK)
	p := start(t, append([]string{"SIDENOTE_WEBHOOK=" + hook + "\r\n"}, n.replay("--webhook-format", "Slack")...)...)
	if p.status() != 0 || p.stderr.String() != "" || strings.Count(told.String(), "\n") != 3 {
		t.Fatalf("%s\n%s", &p.stderr, told)
	}
	await(t, `(?s)Fix: Mend alpha\..*error: the alpha gadget broke, 9,999 more times`, told.String)

	hook, told = mock(t, http.StatusOK)
	config := appendTo(t, filepath.Join(n.dir, "config.yaml"), "webhook: "+hook+"\nwebhook-min-severity: critical\n")
	start(t, n.replay("--config", config)...).status()
	if strings.Count(told.String(), "\n") != 1 || !strings.Contains(told.String(), `"slug":"gamma"`) {
		t.Errorf("want only gamma:\n%s", told)
	}
}

func TestADeadWebhookHoldsNothingUp(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	for i := range 150 {
		n.fail(t, strings.Repeat("very ", i)+"odd", 1)
	}
	hook, _ := mock(t, 0)
	p := start(t, n.follow("--webhook", hook)...)
	metrics := page("http://" + p.address(t) + "/metrics")
	await(t, `sidenote_sink_dropped_events_total{sink="webhook"} [1-9]`, metrics)
	n.fail(t, "beta", 1)
	await(t, "Mend beta", p.stdout.String)
	check(t, p.Process.Signal(os.Interrupt))
	if p.status() != 0 || !strings.Contains(p.stderr.String(), "dropped 151 events in all") ||
		strings.Contains(p.stderr.String(), "SECRET") {
		t.Error(&p.stderr)
	}
}

func TestDiagnosticsNameTheCauseAndNotTheURL(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 1)
	gone, _ := mock(t, http.StatusNotFound)
	receiver, _ := mock(t, http.StatusOK)
	host := strings.Split(gone, "/")[2]
	for _, c := range []struct {
		words  []string
		status int
		want   string
	}{
		{n.replay("--webhook", gone), 0, "HTTP 404 Not Found: check the URL"},
		{n.replay("--webhook", host+"/SECRET"), 2, "webhook: expected a URL that starts with http"},
		{n.replay("--webhook", gone, "--min-severity", "critical"), 0, "told only from critical up"},
		{n.replay("--webhook-format", "slack"), 0, "no notifications are sent"},
		{n.replay("--webhook-interval", "0"), 2, "1s or more"},
		{n.replay("--otlp-endpoint", "http://user:SECRET@"+host), 1, "OTLP to " + host + ": HTTP 404"},
		{n.replay("--otlp-endpoint", host), 2, "the OTLP endpoint: expected a URL"},
		{append([]string{"OTEL_EXPORTER_OTLP_COMPRESSION=zstd"}, n.replay("--otlp-endpoint", receiver)...), 0,
			"warning: OTEL_EXPORTER_OTLP_COMPRESSION=zstd is ignored"},
		{n.replay("--webhook", gone, "--webhook-format", "discord"), 0, "it is not used again"},
		{n.follow("--listen", "9464"), 2, "expected HOST:PORT"},
		{n.follow("--listen", host), 1, "address already in use"},
	} {
		p := start(t, c.words...)
		if status := p.status(); status != c.status || !strings.Contains(p.stderr.String(), c.want) ||
			strings.Contains(p.stderr.String(), "SECRET") {
			t.Errorf("%s: status %d: %s", c.words[len(c.words)-2:], status, &p.stderr)
		}
	}
}

func TestAReplayExportsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 1)
	receiver, exported := mock(t, http.StatusOK)
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver}
	if start(t, append(env, n.replay()...)...).status() != 0 || exported.String() != "" {
		t.Errorf("exported unasked: %q", exported)
	}
	if start(t, append(env, n.replay("--otlp")...)...).status() != 0 ||
		!strings.Contains(exported.String(), "Mend alpha.") {
		t.Errorf("exported %q", exported)
	}
}

func TestTheSampleConfigWorks(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 1)
	receiver, exported := mock(t, http.StatusOK)
	hook, told := mock(t, http.StatusOK)
	sample, err := os.ReadFile("../../configs/fleet.yaml")
	check(t, err)
	// These name a real server's node and folders.
	local := regexp.MustCompile(`(?m)^(data-dir|unit|output):.*`).ReplaceAllString(string(sample), "")
	config := appendTo(t, filepath.Join(n.dir, "config.yaml"), local)
	start(t, n.follow("--config", config, "--otlp-endpoint", receiver, "--webhook", hook)...)
	await(t, "production", exported.String)
	await(t, "production", told.String)
}

func TestTheUnitTurnsJournaldsRateLimitOff(t *testing.T) {
	unit, err := os.ReadFile("../../deploy/sidenote.service")
	check(t, err)
	if !regexp.MustCompile(`(?s)\[Service\]\n[^\[]*\nLogRateLimitIntervalSec=0\n`).Match(unit) {
		t.Error("journald would drop a storm of events without a word")
	}
}

func TestTheWebhookHearsOfWhatOTLPIsStuckAt(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 600)
	receiver, _ := mock(t, http.StatusServiceUnavailable)
	hook, told := mock(t, http.StatusOK)
	metrics := page("http://" + start(t,
		n.follow("--webhook", hook, "--otlp-endpoint", receiver)...).address(t) + "/metrics")
	await(t, `"slug":"alpha"`, told.String)
	await(t, `sidenote_sink_failing{sink="otlp"} 1`, metrics)
	await(t, `sidenote_blocked_seconds [1-9]`, metrics)
	n.fail(t, "beta", 10)
	await(t, `sidenote_lag_bytes [1-9]`, metrics)
}

func TestAReplayOntoAFullDeviceSaysSo(t *testing.T) {
	t.Parallel()
	need(t, "test", "-c", "/dev/full")
	n := newNode(t)
	n.fail(t, "alpha", 1)
	hook, told := mock(t, http.StatusOK)
	if p := start(t, n.replay("--webhook", hook, "--output", "/dev/full")...); p.status() != 1 ||
		!strings.Contains(told.String(), "sidenote-disk-full") {
		t.Errorf("%s\n%s", &p.stderr, told)
	}
}

// onSmallDisk follows with the output and the state on a tmpfs of its own. It
// gives the disk's path as seen from outside the mount namespace.
func onSmallDisk(t *testing.T, n node, hook, prepare string, more ...string) (p *process, disk string) {
	disk = filepath.Join(n.dir, "disk")
	check(t, os.Mkdir(disk, 0o700))
	need(t, "unshare", "-Urm", "mount", "-n", "-t", "tmpfs", "tmpfs", disk)
	script := `mount -n -t tmpfs -o size=256k,nr_inodes=50 tmpfs "$0" && cd "$0" || exit; ` + prepare + `; exec "$@"`
	follow := n.follow("--webhook", hook, "--state", disk+"/state", "--output", disk+"/events.jsonl")
	p = start(t, slices.Concat([]string{"unshare", "-Urm", "sh", "-c", script, disk}, follow, more)...)
	return p, fmt.Sprintf("/proc/%d/root%s", p.Process.Pid, disk)
}

func TestAFullDiskIsToldEvenIfTheNodeSaysNothing(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	hook, told := mock(t, http.StatusOK)
	p, disk := onSmallDisk(t, n, hook, "true")
	base := "http://" + p.address(t)
	if err := os.WriteFile(disk+"/filler", make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	await(t, `the disk is full.*"slug":"sidenote-disk-full".*"host":"db1"`, told.String)
	await(t, "^503 .*\nthe disk is full", page(base+"/healthz"))

	n.fail(t, "gamma", 100)
	await(t, `"slug":"gamma"`, told.String)
	await(t, `(?s)sidenote_disk_full 1.*sidenote_sink_failing{sink="output"} 1`, page(base+"/metrics"))

	check(t, os.Remove(disk+"/filler"))
	await(t, "^200 ", page(base+"/healthz"))
	await(t, "^100$", func() string {
		events, _ := os.ReadFile(disk + "/events.jsonl")
		return fmt.Sprint(strings.Count(string(events), "\n"))
	})
}

func TestTheNodesOwnDiskIsWatched(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	hook, told := mock(t, http.StatusOK)
	onSmallDisk(t, n, hook, "cat /dev/zero >node.log", "--file", "node.log", "--state", n.dir+"/state", "--output", "-")
	await(t, "the disk is full: no space is left for", told.String)
}

func TestADiskThatIsFullFromTheStartIsTold(t *testing.T) {
	t.Parallel()
	for _, fill := range []string{"cat /dev/zero >filler", "touch $(seq 100)"} {
		hook, told := mock(t, http.StatusOK)
		onSmallDisk(t, newNode(t), hook, fill)
		await(t, "sidenote-disk-full", told.String)
	}
}
