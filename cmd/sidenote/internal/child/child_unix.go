//go:build unix

package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Replace executes a command in this process's place. It returns only if that fails.
func Replace(args []string) (Result, error) {
	path, err := exec.LookPath(args[0])
	if err != nil {
		return Result{}, err
	}
	restoreSIGPIPE()
	return Result{}, fmt.Errorf("%s: %w", path, syscall.Exec(path, args, os.Environ()))
}

// restoreSIGPIPE catches SIGPIPE, which sidenote ignores. The command would inherit an ignored signal, but exec resets
// a caught signal.
func restoreSIGPIPE() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

func catchSignals() chan os.Signal {
	restoreSIGPIPE()
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGWINCH,
	} {
		if !signal.Ignored(s) { // as under nohup, which the command is to inherit
			signal.Notify(signals, s)
		}
	}
	return signals
}

func forward(signals <-chan os.Signal, process *os.Process, r *relay) {
	for s := range signals {
		if s == syscall.SIGWINCH && r != nil {
			_ = pty.InheritSize(r.destination, r.input) // a pipe has no size
		}
		// The terminal sends these to the command too, and a second Ctrl-C often means "do not clean up".
		if fromKeyboard := (s == syscall.SIGINT || s == syscall.SIGQUIT) && isInForeground(); !fromKeyboard {
			_ = process.Signal(s) // it may just have ended
		}
	}
}

func isInForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }() // it was only asked
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

// statusOf does not return if a signal ended the command: a shell stops a loop only if its own child died that way.
func statusOf(state *os.ProcessState) int {
	status, ok := state.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return state.ExitCode()
	}
	// Go's runtime would answer some signals with a dump and ignore others, so this process becomes a shell that sends
	// itself the signal.
	script := fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", status.Signal(), 128+status.Signal())
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", script}, nil) // without a shell, the exit status names the signal
	return 128 + int(status.Signal())
}

// openTerminal makes a pseudo-terminal for output only. The command keeps the real terminal as its controlling terminal
// and stdin, so keys, Ctrl-C and job control never pass through sidenote.
func openTerminal(like *os.File) (output, input *os.File, _ error) {
	output, input, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	_ = pty.InheritSize(like, input)       // the real terminal may have no size
	_, err = term.MakeRaw(int(input.Fd())) // the real terminal translates line ends
	return output, input, err
}

// handOver lets cat go on copying for any process that the command left behind, so that sidenote can end.
func (r *relay) handOver() {
	state := []unix.PollFd{{Fd: int32(r.output.Fd()), Events: unix.POLLIN}}
	if _, err := unix.Poll(state, 0); state[0].Fd < 0 || err == nil && state[0].Revents&unix.POLLHUP != 0 {
		_, _ = io.Copy(r.destination, r.output) // nobody writes any more, and a terminal says so with an error
		return
	}
	cat := exec.Command("cat", "-u")
	cat.Stdin, cat.Stdout = r.output, r.destination
	_ = cat.Start() // without cat, the process finds its stderr closed
}
