package main

import (
	"os"
	"os/exec"
)

// releasedCommit is the release that the targets are measured against.
const releasedCommit = "8316c62"

// buildReleased builds that release from the repository's history, and gives its path.
func (b *bench) buildReleased() string {
	source, program := b.path("released-source"), b.path("released")
	if _, err := os.Stat(program); err == nil { // -keep has kept it
		return program
	}
	check(os.MkdirAll(source, 0o750))
	for _, args := range [][]string{
		{"git", "archive", "--output", source + ".tar", releasedCommit},
		{"tar", "-x", "-f", source + ".tar", "-C", source},
		{"go", "build", "-C", source, "-o", program, "./cmd/sidenote"},
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stderr = os.Stderr
		check(cmd.Run())
	}
	return program
}

// asReleased gives the same command, run by the released build.
func (b *bench) asReleased(c command) command {
	return command{c.cores, append([]string{b.released}, c.args[1:]...)}
}
