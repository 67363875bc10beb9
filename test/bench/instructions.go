package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// instructions prints what one more line costs. Unlike a time, that is the same on a busy machine.
func (b *bench) instructions() {
	heading("Instructions a line", "sidenote", "Compared with", "Ratio")
	text := b.twoSizes("text", 8e6, 1, b.fromCatalog())
	storm := b.twoSizes("storm", 2e6, 100, fromStorm)
	errors := b.twoSizes("errors", 4e6, 100, b.fromCatalog())
	compare := func(what string, own float64, other string, theirs float64) {
		row(what, fmt.Sprintf("%.0f", own), fmt.Sprintf("%s, %.0f", other, theirs), fmt.Sprintf("%.2f", own/theirs))
	}
	againstRelease := func(what string, logs [2]sample, flags ...string) float64 {
		c := replay(oneCore, flags...)
		own := b.perLine(c, logs)
		compare(what, own, "the release", b.perLine(b.asReleased(c), logs))
		return own
	}
	reporting := command{oneCore, []string{sidenote, "report"}}
	stormy := againstRelease("The storm", storm)
	againstRelease("Every line another error", errors)
	againstRelease("`--emit all`", text, "--emit", "all")
	quiet := againstRelease("Node text", text)
	compare("Node text", quiet, "the bare scan", b.perLine(bare(), text))
	compare("`report` on node text", b.perLine(reporting, text), "`replay`", quiet)
	compare("`report` on the storm", b.perLine(reporting, storm), "`replay`", stormy)
}

// twoSizes gives a log and a longer log that starts alike. Their difference leaves the start-up out.
func (b *bench) twoSizes(name string, short, percent int, errors errorSource) [2]sample {
	return [2]sample{
		b.generate(name+" short", short, nodeText, percent, errors),
		b.generate(name+" long", 2*short, nodeText, percent, errors),
	}
}

func (b *bench) perLine(c command, logs [2]sample) float64 {
	return (b.count(c, logs[1].path) - b.count(c, logs[0].path)) / float64(logs[1].lines-logs[0].lines)
}

var instructionCount = regexp.MustCompile(`I +refs: +([\d,]+)`)

// count runs a command under valgrind, which cannot follow Go's preemption by signals.
func (b *bench) count(c command, path string) float64 {
	var report bytes.Buffer
	cmd := exec.Command("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file="+b.path("counts"))
	cmd.Args = append(append(cmd.Args, c.args...), path)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=1"), &report
	err := cmd.Run()
	found := instructionCount.FindStringSubmatch(report.String())
	if err != nil || found == nil {
		log.Fatalf("%s: %v\n%s", cmd, err, &report)
	}
	return must(strconv.ParseFloat(strings.ReplaceAll(found[1], ",", ""), 64))
}
