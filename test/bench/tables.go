package main

import (
	"fmt"
	"io"
	"os"
	"strings"
)

func row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

func heading(cells ...string) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// formats prints the throughput of every tool on every kind of log.
func (b *bench) formats() {
	heading("MB/s", "errors", "sidenote, 2 cores", "1 core", "Go engine, 1 core", "bare libhs", "`rg -F`", "`rg -f`")
	for _, f := range []format{nodeText, coloured, moduleJSON, journalJSON} {
		for _, percent := range []int{0, 1, 100} {
			s := b.generate(f, percent)
			verify(s)
			cells := []string{f.name, fmt.Sprint(percent, " %")}
			for _, seconds := range []float64{
				b.time(twoCores, replay(s.path)), b.time(oneCore, replay(s.path)), b.time(oneCore, replay("--engine", "go", s.path)),
				b.time(oneCore, bare(s.path)), b.rgLiterals(twoCores, s.path), b.rgPatterns(twoCores, s.path),
			} {
				cells = append(cells, fmt.Sprintf("%.0f", float64(s.bytes)/1e6/seconds))
			}
			row(cells...)
		}
	}
}

// targets prints each target with what was measured.
func (b *bench) targets() {
	atLeast := func(what, format string, target, got float64) {
		row(what, fmt.Sprintf(format+" or more", target), fmt.Sprintf(format, got), map[bool]string{true: "met", false: "**missed**"}[got >= target])
	}
	atMost := func(what, format string, target, got float64) {
		row(what, fmt.Sprintf(format+" or less", target), fmt.Sprintf(format, got), map[bool]string{true: "met", false: "**missed**"}[got <= target])
	}
	heading("", "Target", "Measured", "")
	s := b.generate(nodeText, 1)
	verify(s)
	one, two := b.time(oneCore, replay(s.path)), b.time(twoCores, replay(s.path))
	atLeast("against `rg -f`, two cores", "%.1f times", 10, b.rgPatterns(twoCores, s.path)/two)
	atLeast("against `rg -F`, one core", "%.2f times", 1.25, b.rgLiterals(oneCore, s.path)/one)
	atLeast("against `rg -F`, two cores", "%.2f times", 2, b.rgLiterals(twoCores, s.path)/two)
	atLeast("against the bare scan, one core", "%.0f %%", 60, 100*b.time(oneCore, bare(s.path))/one)
	atLeast("two cores against one", "%.2f times", 1.6, one/two)
	for _, f := range []format{coloured, moduleJSON} {
		atLeast(f.name+" against plain, one core", "%.0f %%", 50, 100*one/b.time(oneCore, replay(b.generate(f, 1).path)))
	}
	errors := b.generate(nodeText, 100)
	atLeast("every line an error, one core", "%.0f thousand events/s", 150, float64(errors.lines)/1e3/b.time(oneCore, replay(errors.path)))
	atLeast("`--emit all`, two cores", "%.2f million lines/s", 1, float64(s.lines)/1e6/b.time(twoCores, replay("--emit", "all", s.path)))

	const failure = "2026-03-01T00:00:00.000000Z ERROR crates/core/src/lib.rs:1: "
	line := b.write("line.log", failure+"TableId `4097` does not exist\n")
	start := 1e3 * b.time(twoCores, replay(line))
	atMost("one line of input, against `rg -f`", "%.0f ms", 1e3*b.rgPatterns(twoCores, line), start)
	atMost("one line of input", "%.0f ms", 50, start)

	piped := func(times int) float64 {
		copies := make([]io.Reader, times)
		for i := range copies {
			copies[i] = must(os.Open(s.path))
		}
		return peakMemory(replay(), io.MultiReader(copies...))
	}
	atMost("memory", "%.0f MB", 100, piped(1))
	atMost("memory, ten times the input", "%.0f MB", 100, piped(10))
	atMost("memory, every line an error", "%.0f MB", 100, peakMemory(replay(errors.path), nil))

	var load, memory, scan [2]float64
	for i, times := range []int{1, 10} {
		command := replay("--no-builtin", "--catalog", b.write("records.jsonl", b.multiplied(times)))
		load[i], memory[i] = b.time(oneCore, append(command, line)), peakMemory(append(command, line), nil)
		scan[i] = b.time(oneCore, append(command, s.path, s.path, s.path, s.path)) - load[i]
	}
	atMost("ten times the records: time to load", "%.1f times", 10, load[1]/load[0])
	atMost("ten times the records: memory", "%.1f times", 10, memory[1]/memory[0])
	atLeast("ten times the records: scan speed", "%.0f %%", 33, 100*scan[0]/scan[1])

	// Four times the length takes four times as long, and would take sixteen if time were quadratic.
	growth := func(piece string, count int) float64 {
		seconds := func(count int) float64 {
			return b.time(oneCore, replay(b.write("long.log", strings.Repeat(failure+strings.Repeat(piece, count)+"\n", 40)))) - b.time(oneCore, replay(line))
		}
		return seconds(count) / seconds(count/4)
	}
	atMost("a 1 MiB line of one literal, against a quarter of it", "%.1f times", 6, growth("` does not exist", 1<<16))
	atMost("an entry of 100,000 lines, against a quarter of it", "%.1f times", 6, growth("\n` does not exist", 100_000))
	fmt.Println()
}
