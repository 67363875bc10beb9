//go:build linux && cgo

package docs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
	"sidenote/test/tools"
)

const (
	nodeAddress = "127.0.0.1:3000"
	chatAddress = "127.0.0.1:8099"
	config      = "/etc/sidenote/config.yaml"
)

// onItsMachine reports whether this is the test that [runOnNewMachine] has started.
func onItsMachine() bool { return os.Getpid() == 1 && os.Args[0] == "docs.test" }

// runOnNewMachine runs the test again, as the first process of a machine with its own files, processes and
// network. So the guides' paths and ports can stay as they are, and every process ends with the test.
func runOnNewMachine(t *testing.T, extract string) {
	namespaces := []string{"-Urmnpuf", "--kill-child", "--mount-proc"}
	unshare := tools.Need(t, "unshare", append(namespaces, "mount", "-n", "-t", "tmpfs", "tmpfs", "/run")...)
	tools.Need(t, "systemd-journald")
	tools.Need(t, "curl")
	checkout, err := filepath.Abs(root)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	// This process will hold the node's locks, so sidenote looks for the node's flags on its command line.
	out, err := exec.Command(unshare, append(namespaces, "sh", "testdata/machine.sh", t.TempDir(), checkout, binary.Path(), extract, self,
		"-test.v", "-test.timeout=5m", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$",
		"--", "--listen-addr", nodeAddress, "--data-dir", "/stdb/data", "--jwt-key-dir", "/stdb/config")...).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
}

// A machine has a journald, a stand-in for chat, and a stand-in node with the database arena.
type machine struct {
	*testing.T
	node    *nodetest.Node
	arena   *nodetest.Database
	running *nodetest.Running // nil while the node is down
	server  *http.Server
	chat    transcript
	unit    io.Writer
}

// boot sets the machine up from within. Its node is stopped.
func boot(t *testing.T) *machine {
	must(t, unix.Sethostname([]byte("db1")))
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	loopback, err := unix.NewIfreq("lo")
	must(t, err)
	loopback.SetUint16(unix.IFF_UP)
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))

	m := &machine{T: t, node: nodetest.NewAt(t, "/stdb/data")}
	m.arena = m.node.Publish("arena")
	nodetest.WriteFile(t, "/stdb/data/logs/spacetime-standalone.log", "")
	m.serve(chatAddress, http.HandlerFunc(m.receiveChat))
	m.startJournal()
	return m
}

func (m *machine) serve(address string, handler http.Handler) *http.Server {
	listener, err := net.Listen("tcp", address)
	must(m.T, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // it ends with an error when it is closed
	return server
}

// receiveChat keeps a message as Discord shows it, without its markup.
func (m *machine) receiveChat(_ http.ResponseWriter, request *http.Request) {
	var message struct{ Content string }
	if err := json.NewDecoder(request.Body).Decode(&message); err != nil {
		m.Error(err)
	}
	plain := strings.NewReplacer(`\`, "", "**", "", "```\n", "", "-# ", "", "\u200b", "")
	_, _ = fmt.Fprintln(&m.chat, plain.Replace(message.Content)) // a transcript takes all
}

// startJournal starts journald, and a process that journald takes for spacetimedb.service, going by /proc.
func (m *machine) startJournal() {
	must(m.T, exec.Command("systemd-journald").Start())
	m.eventually("journald listens", func() bool { return exec.Command("journalctl", "--sync").Run() == nil })

	service := exec.Command("sh", "-c", "read -r _; exec systemd-cat -t spacetimedb cat")
	stdin, err := service.StdinPipe()
	must(m.T, cmp.Or(err, service.Start()))
	nodetest.WriteFile(m.T, "/run/cgroup", "9:name=systemd:/system.slice/spacetimedb.service\n0::/system.slice/spacetimedb.service\n")
	must(m.T, unix.Mount("/run/cgroup", fmt.Sprintf("/proc/%d/cgroup", service.Process.Pid), "", unix.MS_BIND, ""))
	m.unit = stdin
	m.nodePrints("\nspacetimedb-standalone version: 2.8.3")
}

// nodePrints writes lines to the journal of the node's unit, and waits until they are stored.
func (m *machine) nodePrints(text string) {
	journal := func() string {
		out, _ := exec.Command("journalctl", "-u", "spacetimedb", "-o", "cat").Output() // the wait fails then
		return string(out)
	}
	before := journal()
	_, err := fmt.Fprintln(m.unit, text)
	must(m.T, err)
	m.eventually("the journal has "+text, func() bool { return strings.Contains(strings.TrimPrefix(journal(), before), strings.TrimSpace(text)) })
}

func (m *machine) nodeFailsToStart() {
	m.nodePrints("Error: Port 3000 is already in use. Please free up the port or specify a different port with --listen-addr.")
}

// moduleLogs appends a record with these fields to arena's log.
func (m *machine) moduleLogs(fields string) {
	logs, _ := filepath.Glob(m.arena.Path.ModuleLogs() + "/*.log") // the pattern is sound
	nodetest.Append(m.T, logs[0], fmt.Appendf(nil, `{"ts":%d,%s}`+"\n", time.Now().UnixMicro(), fields))
}

// startNode starts the node with a healthy game.
func (m *machine) startNode() {
	m.running = m.node.Hold()
	m.running.Open(m.arena)
	m.play(func(game *nodetest.Game, seconds float64) { game.Tick(20*seconds, time.Millisecond, 0) })
	m.server = m.serve(nodeAddress, m.running)
}

// play begins a new game. Before each reading of the metrics, step plays the seconds since the last reading.
func (m *machine) play(step func(game *nodetest.Game, seconds float64)) {
	var mutex sync.Mutex
	game, last := m.arena.NewGame(), time.Now()
	game.Set("num_table_rows", 10_000, "table_name", "item")
	m.running.SetMetrics(func() string {
		mutex.Lock()
		defer mutex.Unlock()
		now := time.Now()
		step(game, now.Sub(last).Seconds())
		last = now
		return game.Text()
	})
}

func (m *machine) stopNode() {
	must(m.T, m.server.Close())
	m.running.Stop()
	m.running = nil
}

func (m *machine) killNode() {
	m.running.Kill()
	m.running = nil
	must(m.T, m.server.Close())
}

// patience is how long a wait may take before the test fails.
const patience = time.Minute

func waitFor(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (m *machine) eventually(what string, holds func() bool) {
	m.Helper()
	if !waitFor(holds) {
		m.Fatal("waited in vain until " + what)
	}
}

// A transcript is text that can be read while it is written.
type transcript struct {
	mutex sync.Mutex
	text  []byte
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, data...)
	return len(data), nil
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.text)
}
