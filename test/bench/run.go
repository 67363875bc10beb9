package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

func replay(args ...string) []string { return append([]string{sidenote, "replay"}, args...) }

func bare(path string) []string { return []string{must(os.Executable()), "-bare", path} }

// ripgrep only counts the lines that match, with no limit on its automaton. It
// is timed with and without mmap, and the faster counts.
func (b *bench) ripgrep(cores, path string, search ...string) float64 {
	best := 0.0
	for _, reading := range []string{"--mmap", "--no-mmap"} {
		options := []string{"rg", "--no-config", "--count", "--text", "--dfa-size-limit=2G", "--regex-size-limit=2G", reading}
		if seconds := b.time(cores, slices.Concat(options, search, []string{path})); best == 0 || seconds < best {
			best = seconds
		}
	}
	return best
}

func (b *bench) rgPatterns(cores, path string) float64 {
	return b.ripgrep(cores, path, "--no-unicode", "-f", b.path("patterns"))
}

func (b *bench) rgLiterals(cores, path string) float64 {
	return b.ripgrep(cores, path, "-F", "-f", b.path("literals"))
}

// time gives the median seconds of a command, whose output is discarded. It stops repeating after ten seconds.
func (b *bench) time(cores string, command []string) float64 {
	var seconds []float64
	for began := time.Now(); len(seconds) < b.runs && time.Since(began) < 10*time.Second; {
		cmd := exec.Command("taskset", append([]string{"-c", cores}, command...)...)
		cmd.Stderr = os.Stderr
		start := time.Now()
		if err := cmd.Run(); command[0] != "rg" || cmd.ProcessState.ExitCode() != 1 { // 1 is its word for no match
			check(err)
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	slices.Sort(seconds)
	return seconds[len(seconds)/2]
}

// peakMemory gives a command's largest resident size, in MB.
func peakMemory(command []string, stdin io.Reader) float64 {
	var report bytes.Buffer
	cmd := exec.Command("/usr/bin/time", slices.Concat([]string{"-f", "%M", "taskset", "-c", twoCores}, command)...)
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
