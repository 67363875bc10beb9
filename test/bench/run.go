package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

const sidenote = "bin/sidenote"

// The processors that a command is pinned to.
const (
	oneCore  = "0"
	twoCores = "0,1"
)

// A command is a process to time.
type command struct {
	cores string
	args  []string
}

func replay(cores string, args ...string) command {
	return command{cores, append([]string{sidenote, "replay"}, args...)}
}

func report(path string) command { return command{twoCores, []string{sidenote, "report", path}} }

func bare(args ...string) command {
	return command{oneCore, append([]string{must(os.Executable()), "-bare"}, args...)}
}

// twice runs two copies of a command side by side, each on its own core.
func twice(c command) command {
	return command{twoCores, append([]string{"sh", "-c", `taskset -c 0 "$@" & taskset -c 1 "$@" && wait $!`, "sh"}, c.args...)}
}

// ripgrep prints the lines that have one of the catalog's literals, with no limit on its automaton.
// It searches one file on one thread, however many cores it has.
func (b *bench) ripgrep(args ...string) command {
	return command{oneCore, append([]string{"rg", "--no-config", "--text", "--mmap", "--dfa-size-limit=2G",
		"--regex-size-limit=2G", "-F", "-f", b.path("literals")}, args...)}
}

// fastest gives the seconds of each command's fastest run, with its output in a new file. The commands take turns, so
// that a slow spell of the machine hits all alike. A command that has used up its budget drops out.
func (b *bench) fastest(commands ...command) []float64 {
	best, spent := slices.Repeat([]float64{math.Inf(1)}, len(commands)), make([]time.Duration, len(commands))
	for range b.runs {
		for i, c := range commands {
			if spent[i] > b.budget {
				continue
			}
			cmd := exec.Command("taskset", append([]string{"-c", c.cores}, c.args...)...)
			out := must(os.Create(b.path("output")))
			cmd.Stdout, cmd.Stderr = out, os.Stderr
			start := time.Now()
			if err := cmd.Run(); c.args[0] != "rg" || cmd.ProcessState.ExitCode() != 1 { // status 1 means no match
				check(err)
			}
			took := time.Since(start)
			check(errors.Join(out.Close(), os.Remove(out.Name())))
			best[i], spent[i] = min(best[i], took.Seconds()), spent[i]+took
		}
	}
	return best
}

// peakMemory gives a command's largest resident size, in MB.
func peakMemory(c command, stdin io.Reader) float64 {
	var report bytes.Buffer
	cmd := exec.Command("/usr/bin/time", slices.Concat([]string{"-f", "%M", "taskset", "-c", c.cores}, c.args)...)
	cmd.Stdin, cmd.Stderr = stdin, &report
	check(cmd.Run())
	return must(strconv.ParseFloat(strings.TrimSpace(report.String()), 64)) * 1024 / 1e6
}

// verify makes sure that both engines give the same bytes, on one core and on two. These must be one event for each
// planted error, with its slug, and otherwise only harmless events.
func verify(s sample) {
	events := must(exec.Command(sidenote, "replay", "--engine", "hyperscan", s.path).Output())
	other := exec.Command("taskset", "-c", oneCore, sidenote, "replay", "--engine", "go", s.path)
	if !bytes.Equal(events, must(other.Output())) {
		log.Fatalf("%s: the engines give different bytes", s.path)
	}
	found := 0
	for line := range bytes.Lines(events) {
		var e struct {
			Slug, Severity string
			Source         struct{ Offset int }
		}
		check(json.Unmarshal(line, &e))
		slug, planted := s.planted[e.Source.Offset]
		if slug != "" && slug != e.Slug || !planted && e.Severity != "info" {
			log.Fatalf("%s: this is not what was planted: %s", s.path, line)
		}
		if planted {
			found++
		}
	}
	if found != len(s.planted) {
		log.Fatalf("%s: %d events for %d errors", s.path, found, len(s.planted))
	}
}

// bareScan reads a log in blocks and has libhs search them for the catalog's
// literals, and does nothing with the hits.
func bareScan(logPath string) {
	catalog, _ := patterns.NewCatalog(builtin.Records())
	matcher := must(catalog.Compile(patterns.Hyperscan)).NewMatcher()
	file, block := must(os.Open(logPath)), make([]byte, 256<<10)
	for hits := make([]patterns.Hit, 0, 1<<16); ; {
		n, err := file.Read(block)
		if errors.Is(err, io.EOF) {
			return
		}
		hits = matcher.Scan(hits[:0], block[:must(n, err)])
	}
}

func machine(records int) string {
	cpu := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo")))[1]
	rg, _, _ := strings.Cut(string(must(exec.Command("rg", "--version").Output())), "\n")
	return fmt.Sprintf("%s, libhs %s, %s, %d records.", cpu, patterns.HyperscanVersion(), rg, records)
}
