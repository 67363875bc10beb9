//go:build linux && cgo

package docs

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"sidenote/test/nodetest"
)

// A block is one command, or a page's whole block of output or of a file.
type block struct{ kind, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func blocks(page string) (all []block) {
	for _, found := range fenced.FindAllStringSubmatch(page, -1) {
		if found[1] != "sh" {
			all = append(all, block{found[1], found[2]})
			continue
		}
		for line := range strings.Lines(found[2]) {
			command, _, _ := strings.Cut(line, "  #")
			all = append(all, block{"sh", strings.TrimSpace(command)})
		}
	}
	return all
}

// varying matches what differs from run to run: identities, numbers and times with their units, and bars.
var varying = regexp.MustCompile(`\b[0-9a-f]{16,}\b|\d[\d,.:TZ-]*( ?(ms|s|m|bytes|[KMG]iB)\b)?|[█░]+`)

// shows reports whether a page's text is what was printed, apart from what varies, white space and each "[...]".
func shows(shown, printed string) bool {
	plain := func(text string) string {
		return strings.Join(strings.Fields(varying.ReplaceAllString(text, "0")), "")
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(shown)), regexp.QuoteMeta("[...]"), ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(plain(printed))
}

func TestShows(t *testing.T) {
	const printed = "arena is 64 % busy: tick takes 41 ms a call.\nIt writes 6.9 KiB.\n"
	for shown, want := range map[string]bool{
		"arena is 7 % busy:\n  tick takes 1.5 s a call. It writes 2 MiB.": true,
		"[...] tick takes [...]":                        true,
		"[...] wave takes [...]":                        false,
		"[...] It writes [...] tick takes [...]":        false,
		"arena is 64 % busy: tick takes 41 ms a call.":  false,
		"tick takes 41 ms a call. It writes 6.9 KiB.\n": false,
	} {
		if shows(shown, printed) != want {
			t.Errorf("%q: want %v", shown, want)
		}
	}
}

// A reader follows a page on a machine. Each of its steps takes the page's next block, so none can be left out.
type reader struct {
	*machine
	blocks  []block
	aliases string
	last    *command
	heard   int // how much of the chat has been compared
}

// next takes a block, which must be of this kind and hold these words.
func (r *reader) next(kind, words string) string {
	r.Helper()
	if len(r.blocks) == 0 || r.blocks[0].kind != kind || !strings.Contains(r.blocks[0].text, words) {
		r.Fatalf("the scene expects a block of %s with %q, but the page goes on with %q", kind, words, r.blocks)
	}
	text := r.blocks[0].text
	r.blocks = r.blocks[1:]
	return text
}

// skips passes over the next command, which [notRun] must list.
func (r *reader) skips(words string) {
	r.Helper()
	if line := r.next("sh", words); notRun[line] == "" {
		r.Fatalf("no reason is given for not running %s", line)
	}
}

// runs runs the next command to its end.
func (r *reader) runs(words string, status int) {
	r.Helper()
	line := r.next("sh", words)
	if strings.HasPrefix(line, "alias ") {
		r.aliases += line + "\n"
	}
	r.last = r.shell(line)
	r.last.endsWith(status)
}

// sees compares the next block with what the last command has printed.
func (r *reader) sees() {
	r.Helper()
	if shown := r.next("text", ""); !shows(shown, r.last.printed()) {
		r.mismatch(shown, r.last.line, r.last.printed())
	}
}

// mismatch lets the scene go on, so that one run shows all that has been reworded.
func (r *reader) mismatch(shown, source, printed string) {
	r.Helper()
	r.Errorf("the page shows:\n%s\nbut %s now gives:\n%s", shown, source, printed)
}

// hears waits for a message in chat, and compares the next block with it.
func (r *reader) hears() {
	r.Helper()
	r.eventually("chat has a message", func() bool { return len(r.chat.String()) > r.heard })
	message := r.chat.String()[r.heard:]
	r.heard += len(message)
	if shown := r.next("text", ""); !shows(shown, message) {
		r.mismatch(shown, "chat", message)
	}
}

// repeats runs the next command until it has printed these words, since a follower works in its own time.
func (r *reader) repeats(words, until string) {
	r.Helper()
	line := r.next("sh", words)
	var status int
	if !waitFor(func() bool {
		r.last = r.shell(line)
		status = r.last.wait()
		return status == 0 && strings.Contains(r.last.printed(), until)
	}) {
		r.Fatalf("%s: no %q, and exit status %d:\n%s", line, until, status, r.last.printed())
	}
}

// pastes runs the shell lines that the last command has printed.
func (r *reader) pastes() {
	r.Helper()
	lines := regexp.MustCompile(`(?s)\( cd .*?false; }`).FindString(r.last.printed())
	if lines == "" {
		r.Fatalf("%s printed nothing to paste:\n%s", r.last.line, r.last.printed())
	}
	r.last = r.shell(lines)
	r.last.endsWith(0)
}

// starts runs the next command, which is a follower.
func (r *reader) starts(words string) *command {
	r.Helper()
	return r.follower(r.next("sh", words))
}

// follower starts a follower afresh, and waits until it has found its place in the logs and has seen any running node.
func (r *reader) follower(line string) *command {
	r.Helper()
	const state = "/home/me/.local/state/sidenote"
	nodetest.Remove(r.T, state)
	c := r.shell(line)
	saved := func(name string) bool { _, err := os.Stat(filepath.Join(state, name)); return err == nil }
	if !waitFor(func() bool { return saved("state.json") && (r.running == nil || saved("state.node.json")) }) {
		r.Fatalf("%s did not start:\n%s", line, c.printed())
	}
	return c
}

// unitCommand gives the command that systemd would run for a unit in deploy/.
func (r *reader) unitCommand(unit string) string {
	settings := read(r.T, root+"/deploy/"+unit)
	command := regexp.MustCompile(`(?m)^ExecStart=/usr/bin/(.+)`).FindStringSubmatch(settings)[1]
	if file := regexp.MustCompile(`(?m)^EnvironmentFile=-(.+)`).FindStringSubmatch(settings); file != nil {
		return "set -a; . " + file[1] + "\n" + command
	}
	return command
}

// A command runs in a shell whose stdout is a terminal. Its stderr is none, so it has no progress bars.
type command struct {
	*testing.T
	line           string
	process        *exec.Cmd
	stdout, stderr transcript
	drained        chan struct{}
}

// toMock sends to the machine's own chat what a page sends to Discord.
var toMock = strings.NewReplacer(
	"--webhook 'https://discord.com", "--webhook-format discord --webhook 'http://"+chatAddress,
	"https://discord.com", "http://"+chatAddress)

func (r *reader) shell(line string) *command {
	screen, terminal, err := pty.Open()
	must(r.T, err)
	must(r.T, pty.Setsize(screen, &pty.Winsize{Rows: 50, Cols: 110}))
	c := &command{T: r.T, line: line, drained: make(chan struct{})}
	c.process = exec.Command("bash", "-o", "pipefail", "-O", "expand_aliases", "-c", r.aliases+toMock.Replace(line))
	c.process.Dir, c.process.Stdout, c.process.Stderr = "/home/me", terminal, &c.stderr
	c.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(r.T, c.process.Start())
	must(r.T, terminal.Close())
	go func() {
		_, _ = io.Copy(&c.stdout, screen) // a terminal ends with an error
		_ = screen.Close()
		close(c.drained)
	}()
	return c
}

func (c *command) printed() string {
	return strings.ReplaceAll(c.stdout.String(), "\r\n", "\n") + c.stderr.String()
}

func (c *command) wait() (status int) {
	_ = c.process.Wait() // the status tells
	<-c.drained
	return c.process.ProcessState.ExitCode()
}

func (c *command) endsWith(want int) {
	c.Helper()
	if status := c.wait(); status != want {
		c.Fatalf("%s: exit status %d, want %d:\n%s", c.line, status, want, c.printed())
	}
}

// interrupt presses Ctrl-C.
func (c *command) interrupt() {
	c.Helper()
	must(c.T, syscall.Kill(-c.process.Process.Pid, syscall.SIGINT))
	c.endsWith(0)
}
