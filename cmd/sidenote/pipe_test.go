package main

import (
	"bufio"
	"io"
	"os/exec"
	"strings"
	"testing"
)

func TestAPipeIsLiveAndAClosedStdoutEndsTheRunQuietly(t *testing.T) {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sidenote", "replay") // which TestMain has put on the path
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	fail := func() {
		if _, err := io.WriteString(stdin, "Error: the last thing written\n"); err != nil {
			t.Fatal(err)
		}
	}
	fail()
	if line, err := bufio.NewReader(stdout).ReadString('\n'); !strings.Contains(line, "the last thing written") {
		t.Fatalf("got %q, %v", line, err)
	}
	if err := stdout.Close(); err != nil {
		t.Fatal(err)
	}
	fail()
	if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
		t.Errorf("got %v, and on stderr %q", err, stderr.String())
	}
}
