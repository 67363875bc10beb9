//go:build unix

package child

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// TestMain lets the test binary stand in for sidenote. It reports how much output it kept.
func TestMain(m *testing.M) {
	how := map[string]func([]string) (Result, error){"run": Run, "replace": Replace}[os.Getenv("CHILD_TEST")]
	if how == nil {
		os.Exit(m.Run())
	}
	signal.Ignore(syscall.SIGPIPE) // as sidenote does
	result, err := how(os.Args[1:])
	if result.Status != 0 || err != nil {
		fmt.Fprintf(os.Stderr, "kept %d %v\n", len(result.Output), err)
	}
	os.Exit(result.Status)
}

// wrapped runs a script away from any terminal that the test itself has.
func wrapped(how, script string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "sh", "-c", script)
	cmd.Env = append(os.Environ(), "CHILD_TEST="+how)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, output io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(output, got); err != nil || string(got) != want {
		t.Fatalf("got %q (%v), want %q", got[:n], err, want)
	}
}

func expectEnd(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if got := fmt.Sprint(cmd.Wait()); got != want {
		t.Errorf("it ended with %s, want %s", got, want)
	}
}

func TestStreamsAndStatusAreKept(t *testing.T) {
	cmd := wrapped("run", `cat; head -c 1000000 /dev/zero >&2; exit 7`)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("typed"), &stdout, &stderr
	start(t, cmd)
	expectEnd(t, cmd, "exit status 7")
	want := strings.Repeat("\x00", 1e6) + fmt.Sprintf("kept %d <nil>\n", maxOutput)
	if stdout.String() != "typed" || stderr.String() != want {
		t.Errorf("stdout is %q, and stderr has %d bytes", stdout.String(), stderr.Len())
	}
}

func TestMixedStreamsKeepTheirOrder(t *testing.T) {
	got := must(wrapped("run", `for i in $(seq 200); do echo a; echo b >&2; done`).CombinedOutput())
	if string(got) != strings.Repeat("a\nb\n", 200) {
		t.Errorf("got %q", got)
	}
}

func TestTerminalIsKept(t *testing.T) {
	cmd := wrapped("run", `test -t 0 && test -t 1 && test -t 2 && stty size <&2
		trap 'echo; echo interrupted; exit 3' INT
		printf '\033[1mSure?\033[0m ' >&2; read answer; echo "got $answer"; while :; do sleep 0.05; done`)
	terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 31, Cols: 97}))
	defer func() { _ = terminal.Close() }()
	expect(t, terminal, "31 97\r\n\x1b[1mSure?\x1b[0m ")
	must(terminal.WriteString("yes\n"))
	expect(t, terminal, "yes\r\ngot yes\r\n")
	must(terminal.WriteString("\x03"))
	rest, _ := io.ReadAll(terminal) // a terminal ends with an error
	if !strings.Contains(string(rest), "\r\ninterrupted\r\nkept ") {
		t.Errorf("after Ctrl-C came %q", rest)
	}
	expectEnd(t, cmd, "exit status 3")
}

func TestSignalsArePassedOn(t *testing.T) {
	for name, s := range map[string]os.Signal{"TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1, "INT": syscall.SIGINT} {
		if signal.Ignored(s) {
			continue // the test runs in a shell's background
		}
		cmd := wrapped("run", `trap 'exit 9' `+name+`; echo ready; while :; do sleep 0.05; done`)
		stdout := must(cmd.StdoutPipe())
		start(t, cmd)
		expect(t, stdout, "ready\n")
		if err := cmd.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
		expectEnd(t, cmd, "exit status 9")
	}
}

func TestDeathByASignalIsKept(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGPIPE, syscall.SIGUSR2} {
		cmd := wrapped("run", fmt.Sprintf("kill -%d $$", s))
		start(t, cmd)
		expectEnd(t, cmd, "signal: "+s.String())
	}
}

func TestAReaderThatLeavesEndsTheCommand(t *testing.T) {
	cmd := wrapped("run", `exec yes >&2`)
	stderr := must(cmd.StderrPipe())
	start(t, cmd)
	expect(t, stderr, "y\n")
	_ = stderr.Close()
	expectEnd(t, cmd, "signal: broken pipe")
}

func TestAProcessLeftBehindHoldsNothingUpAndKeepsItsStderr(t *testing.T) {
	cmd := wrapped("run", `exec 3<&0; (read line <&3; echo "$line" >&2) & echo early >&2`)
	stdin, typed, errIn := os.Pipe()
	shown, stderr, errOut := os.Pipe()
	if errIn != nil || errOut != nil {
		t.Fatal(errIn, errOut)
	}
	cmd.Stdin, cmd.Stderr = stdin, stderr
	start(t, cmd)
	expectEnd(t, cmd, "<nil>")
	must(typed.WriteString("late\n"))
	expect(t, shown, "early\nlate\n")
}

func TestReplaceKeepsTheProcess(t *testing.T) {
	cmd := wrapped("replace", `echo $$; kill -PIPE $$`)
	stdout := must(cmd.StdoutPipe())
	start(t, cmd)
	if pid := must(bufio.NewReader(stdout).ReadString('\n')); pid != strconv.Itoa(cmd.Process.Pid)+"\n" {
		t.Errorf("the command is process %s, and sidenote was %d", pid, cmd.Process.Pid)
	}
	expectEnd(t, cmd, "signal: broken pipe")
}
