package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidenote/patterns"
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

func bare(path string) command {
	return command{oneCore, []string{must(os.Executable()), "-bare", path}}
}

// twice runs two copies of a command side by side.
func twice(c command) command {
	return command{twoCores, append([]string{"sh", "-c", `"$@" & "$@" && wait $!`, "sh"}, c.args...)}
}

// ripgrep only counts the lines that match, with no limit on its automaton. It
// searches one file on one thread, however many cores it has.
func ripgrep(args ...string) command {
	return command{twoCores, append([]string{"rg", "--no-config", "--count", "--text", "--mmap", "--dfa-size-limit=2G", "--regex-size-limit=2G"}, args...)}
}

func (b *bench) rgPatterns(path string) command {
	return ripgrep("--no-unicode", "-f", b.path("patterns"), path)
}

func (b *bench) rgLiterals(path string) command { return ripgrep("-F", "-f", b.path("literals"), path) }

// race gives the seconds of each command's fastest run, with its output
// discarded. They take turns, so that a slow spell of the machine hits all
// alike. One that has used up its budget drops out.
func (b *bench) race(commands ...command) []float64 {
	fastest, spent := slices.Repeat([]float64{math.Inf(1)}, len(commands)), make([]time.Duration, len(commands))
	for range b.runs {
		for i, c := range commands {
			if spent[i] > b.budget {
				continue
			}
			cmd := exec.Command("taskset", append([]string{"-c", c.cores}, c.args...)...)
			cmd.Stderr = os.Stderr
			start := time.Now()
			if err := cmd.Run(); c.args[0] != "rg" || cmd.ProcessState.ExitCode() != 1 { // 1 is its word for no match
				check(err)
			}
			took := time.Since(start)
			fastest[i], spent[i] = min(fastest[i], took.Seconds()), spent[i]+took
		}
	}
	return fastest
}

// peakMemory gives a command's largest resident size, in MB.
func peakMemory(c command, stdin io.Reader) float64 {
	var report bytes.Buffer
	cmd := exec.Command("/usr/bin/time", slices.Concat([]string{"-f", "%M", "taskset", "-c", c.cores}, c.args)...)
	cmd.Stdin, cmd.Stderr = stdin, &report
	check(cmd.Run())
	return must(strconv.ParseFloat(strings.TrimSpace(report.String()), 64)) * 1024 / 1e6
}

// verify makes sure that both engines give the same bytes, and that these are
// exactly one event for each planted error, with its slug.
func verify(s sample) {
	var sums [2]string
	for i, engine := range []string{"hyperscan", "go"} {
		cmd := exec.Command(sidenote, "replay", "--engine", engine, s.path)
		hash := sha256.New()
		lines := bufio.NewScanner(io.TeeReader(must(cmd.StdoutPipe()), hash))
		check(cmd.Start())
		n := 0
		for ; lines.Scan(); n++ {
			if n >= len(s.planted) || !bytes.Contains(lines.Bytes(), append([]byte(`"slug":`), must(json.Marshal(s.planted[n]))...)) {
				check(fmt.Errorf("%s: event %d is not the planted error: %s", s.path, n+1, lines.Text()))
			}
		}
		check(errors.Join(lines.Err(), cmd.Wait()))
		if sums[i] = string(hash.Sum(nil)); n != len(s.planted) || sums[i] != sums[0] {
			check(fmt.Errorf("%s: engine %s gave %d events for %d errors, or other bytes", s.path, engine, n, len(s.planted)))
		}
	}
}

// bareScan reads a log in blocks and has libhs search them for the catalog's
// literals, and does nothing with the hits.
func bareScan(logPath string) error {
	catalog, _ := patterns.NewCatalog(loadCatalog().records)
	matcher := must(catalog.Compile(patterns.Hyperscan)).NewMatcher()
	file, block := must(os.Open(logPath)), make([]byte, 256<<10)
	for hits := make([]patterns.Hit, 0, 1<<16); ; {
		n, err := file.Read(block)
		if errors.Is(err, io.EOF) {
			return file.Close()
		} else if err != nil {
			return err
		}
		hits = matcher.Scan(hits, block[:n])
	}
}

func machine(records int) string {
	cpu := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo")))[1]
	rg, _, _ := strings.Cut(string(must(exec.Command("rg", "--version").Output())), "\n")
	return fmt.Sprintf("%s, libhs %s, %s, %d records.", cpu, patterns.HyperscanVersion(), rg, records)
}
