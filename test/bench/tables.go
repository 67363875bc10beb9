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
			for _, seconds := range b.race(replay(twoCores, s.path), replay(oneCore, s.path), replay(oneCore, "--engine", "go", s.path),
				bare(s.path), b.rgLiterals(s.path), b.rgPatterns(s.path)) {
				cells = append(cells, fmt.Sprintf("%.0f", float64(s.bytes)/1e6/seconds))
			}
			row(cells...)
		}
	}
}

func atLeast(what, format string, target, got float64) {
	verdict(what, fmt.Sprintf(format+" or more", target), fmt.Sprintf(format, got), got >= target)
}

func atMost(what, format string, target, got float64) {
	verdict(what, fmt.Sprintf(format+" or less", target), fmt.Sprintf(format, got), got <= target)
}

func verdict(what, target, got string, met bool) {
	row(what, target, got, map[bool]string{true: "met", false: "**missed**"}[met])
}

const errorHeader = "2026-03-01T00:00:00.000000Z ERROR crates/core/src/lib.rs:1: "

// targets prints each target with what was measured.
func (b *bench) targets() {
	heading("", "Target", "Measured", "")
	text, errors := b.generate(nodeText, 1), b.generate(nodeText, 100)
	verify(text)
	line := b.write("line.log", errorHeader+"TableId `4097` does not exist\n")
	b.throughput(text, errors)

	t := b.race(replay(twoCores, line), b.rgPatterns(line))
	atMost("one line of input, against `rg -f`", "%.0f ms", 1e3*t[1], 1e3*t[0])
	atMost("one line of input, the aim", "%.0f ms", 50, 1e3*t[0])

	piped := func(times int) float64 {
		copies := make([]io.Reader, times)
		for i := range copies {
			copies[i] = must(os.Open(text.path))
		}
		return peakMemory(replay(twoCores), io.MultiReader(copies...))
	}
	atMost("memory", "%.0f MB", 100, piped(1))
	atMost("memory, ten times the input", "%.0f MB", 100, piped(10))
	atMost("memory, every line an error", "%.0f MB", 100, peakMemory(replay(twoCores, errors.path), nil))

	b.moreRecords(text.path, line)
	b.longEntries("a 1 MiB line of one literal", "TableId `` does not exist ", 40<<10, line)
	b.longEntries("an entry of 100,000 lines", "\n` does not exist", 100_000, line)
	fmt.Println()
}

func (b *bench) throughput(text, errors sample) {
	t := b.race(replay(oneCore, text.path), replay(twoCores, text.path), b.rgPatterns(text.path), b.rgLiterals(text.path), bare(text.path),
		replay(oneCore, b.generate(coloured, 1).path), replay(oneCore, b.generate(moduleJSON, 1).path),
		replay(oneCore, errors.path), replay(twoCores, "--emit", "all", text.path), twice(bare(text.path)))
	one, two := t[0], t[1]
	atLeast("against `rg -f`, two cores", "%.1f times", 10, t[2]/two)
	atLeast("against `rg -F`, one core", "%.2f times", 1.25, t[3]/one)
	atLeast("against `rg -F`, two cores", "%.2f times", 2, t[3]/two)
	atLeast("against the bare scan, one core", "%.0f %%", 60, 100*t[4]/one)
	atLeast("two cores against one", "%.2f times", 1.6, one/two)
	row("what the machine gives: two bare scans at once against one", "", fmt.Sprintf("%.2f times", 2*t[4]/t[9]), "")
	atLeast("coloured text against plain, one core", "%.0f %%", 50, 100*one/t[5])
	atLeast("module JSON against plain, one core", "%.0f %%", 50, 100*one/t[6])
	atLeast("every line an error, one core", "%.0f thousand events/s", 150, float64(errors.lines)/1e3/t[7])
	atLeast("`--emit all`, two cores", "%.2f million lines/s", 1, float64(text.lines)/1e6/t[8])
}

func (b *bench) moreRecords(log, line string) {
	few, many := b.write("few.jsonl", b.multiplied(1)), b.write("many.jsonl", b.multiplied(10))
	with := func(records string, logs ...string) command {
		return replay(oneCore, append([]string{"--no-builtin", "--catalog", records}, logs...)...)
	}
	t := b.race(with(few, line), with(many, line), with(few, log, log, log, log), with(many, log, log, log, log))
	atMost("ten times the records: time to load", "%.1f times", 10, t[1]/t[0])
	atMost("ten times the records: memory", "%.1f times", 10, peakMemory(with(many, line), nil)/peakMemory(with(few, line), nil))
	atLeast("ten times the records: scan speed", "%.0f %%", 33, 100*(t[2]-t[0])/(t[3]-t[1]))
}

// longEntries compares entries of count pieces with those of a quarter. If time were quadratic they would take 16 times as long.
func (b *bench) longEntries(what, piece string, count int, line string) {
	log := func(name string, count int) command {
		return replay(oneCore, b.write(name, strings.Repeat(errorHeader+strings.Repeat(piece, count)+"\n", 40)))
	}
	t := b.race(replay(oneCore, line), log("quarter.log", count/4), log("whole.log", count))
	atMost(what+", against a quarter of it", "%.1f times", 6, (t[2]-t[0])/(t[1]-t[0]))
}
