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

// formats prints the throughput of every tool on every kind of log, with 1 % errors.
func (b *bench) formats() {
	heading("MB/s", "sidenote, 2 cores", "1 core", "Go engine, 1 core", "bare libhs", "`rg -F`")
	for _, f := range []format{nodeText, coloured, moduleJSON, journalJSON} {
		s := b.generate(f.name, b.size, f, 1, b.fromCatalog())
		verify(s)
		cells := []string{f.name}
		for _, seconds := range b.fastest(replay(twoCores, s.path), replay(oneCore, s.path),
			replay(oneCore, "--engine", "go", s.path), bare(s.path), b.rgLiterals(s.path)) {
			cells = append(cells, fmt.Sprintf("%.0f", float64(s.bytes)/1e6/seconds))
		}
		row(cells...)
		check(os.Remove(s.path))
	}
}

func atLeast(what, format string, target, got float64) {
	verdict(what, fmt.Sprintf(format+" or more", target), fmt.Sprintf(format, got), got >= target)
}

func atMost(what, format string, target, got float64) {
	verdict(what, fmt.Sprintf(format+" or less", target), fmt.Sprintf(format, got), got <= target)
}

func figure(what, format string, got float64) { row(what, "", fmt.Sprintf(format, got), "") }

func verdict(what, target, got string, met bool) {
	row(what, target, got, map[bool]string{true: "met", false: "**missed**"}[met])
}

const (
	errorHeader = "2026-03-01T00:00:00.000000Z ERROR crates/core/src/lib.rs:1: "
	oneError    = "TableId `4097` does not exist"
)

// targets prints each target with what was measured.
func (b *bench) targets() {
	text := b.generate("text", b.size, nodeText, 1, b.fromCatalog())
	storm := b.generate("storm", b.size/5, nodeText, 100, fromStorm)
	errors := b.generate("errors", b.size/8, nodeText, 100, b.fromCatalog())
	for _, s := range []sample{text, storm, errors} {
		verify(s)
	}
	heading("", "Target", "Measured", "")
	b.incident("A storm of 30 real errors, one core", storm, 3)
	b.incident("Every line another error, one core", errors, 1.5)
	b.oneLine()
	b.quiet(text)

	all := replay(twoCores, "--emit", "all", text.path)
	t := b.fastest(all, b.asReleased(all))
	atLeast("`--emit all`, two cores: against the release", "%.2f times", 2, t[1]/t[0])
	figure("the same, in lines a second", "%.2f million", float64(text.lines)/1e6/t[0])

	copies := make([]io.Reader, 10)
	for i := range copies {
		copies[i] = must(os.Open(text.path))
	}
	piped := peakMemory(replay(twoCores), io.MultiReader(copies...))
	atMost("Memory: ten times the node text, piped", "%.0f MB", 100, piped)
	atMost("Memory: the storm", "%.0f MB", 100, peakMemory(replay(twoCores, storm.path), nil))
	atMost("Memory: every line another error", "%.0f MB", 100, peakMemory(replay(twoCores, errors.path), nil))
	atMost("Memory: `report` on node text", "%.0f MB", 100, peakMemory(report(text.path), nil))
	atMost("Memory: `report` on the storm", "%.0f MB", 100, peakMemory(report(storm.path), nil))
}

// incident measures a log of nothing but errors.
func (b *bench) incident(what string, s sample, target float64) {
	one := replay(oneCore, s.path)
	t := b.fastest(one, b.asReleased(one), replay(twoCores, s.path), report(s.path), b.asReleased(report(s.path)))
	atLeast(what+": against the release", "%.2f times", target, t[1]/t[0])
	figure("the same, in events a second", "%.0f thousand", float64(s.lines)/1e3/t[0])
	figure("two cores against one", "%.2f times", t[0]/t[2])
	atMost("`report`'s time against `replay`'s", "%.2f times", 1.2, t[3]/t[2])
	atLeast("`report` against the release", "%.2f times", 1, t[4]/t[3])
}

func (b *bench) oneLine() {
	for _, c := range []command{replay(twoCores, b.line()), {twoCores, []string{sidenote, "explain", oneError}}} {
		t := b.fastest(c, b.asReleased(c))
		atMost("One line through `"+c.args[1]+"`: of the release's time", "%.0f %%", 25, 100*t[0]/t[1])
		figure("the same, in time", "%.0f ms", 1e3*t[0])
	}
}

func (b *bench) line() string { return b.write("line.log", errorHeader+oneError+"\n") }

// quiet measures a log of mostly healthy lines.
func (b *bench) quiet(s sample) {
	t := b.fastest(replay(oneCore, s.path), b.asReleased(replay(oneCore, s.path)), b.rgLiterals(s.path), bare(s.path),
		replay(twoCores, s.path), twice(bare(s.path)), report(s.path), b.asReleased(report(s.path)))
	one, released, rg, scan, two, twoScans, reporting, releasedReport := t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7]
	atLeast("Node text with 1 % errors, one core: against `rg -F`", "%.2f times", 2, rg/one)
	atLeast("against the bare scan", "%.0f %%", 80, 100*scan/one)
	atLeast("against the release", "%.2f times", 1, released/one)
	figure("the same, in bytes a second", "%.0f MB", float64(s.bytes)/1e6/one)
	figure("two cores against one", "%.2f times", one/two)
	atLeast("that, of what two bare scans gain over one", "%.0f %%", 90, 100*(one/two)/(2*scan/twoScans))
	atMost("`report`'s time against `replay`'s", "%.2f times", 1.2, reporting/two)
	atLeast("`report` against the release", "%.2f times", 1, releasedReport/reporting)
}

// growth prints how the cost grows with the catalog, and with the size of an entry.
func (b *bench) growth() {
	heading("", "Target", "Measured", "")
	line := b.line()
	b.moreRecords(b.generate("text", b.size, nodeText, 1, b.fromCatalog()).path, line)
	b.longEntries("a 1 MiB line of one literal", "TableId `` does not exist ", 40<<10, line)
	b.longEntries("an entry of 100,000 lines", "\n` does not exist", 100_000, line)
}

func (b *bench) moreRecords(log, line string) {
	few, many := b.write("few.jsonl", b.multiplied(1)), b.write("many.jsonl", b.multiplied(10))
	with := func(records string, logs ...string) command {
		flags := []string{"--engine", "hyperscan", "--no-builtin", "--catalog", records}
		return replay(oneCore, append(flags, logs...)...)
	}
	t := b.fastest(with(few, line), with(many, line), with(few, log, log), with(many, log, log))
	atMost("ten times the records: time to load", "%.1f times", 10, t[1]/t[0])
	memory := peakMemory(with(many, line), nil) / peakMemory(with(few, line), nil)
	atMost("ten times the records: memory", "%.1f times", 10, memory)
	atLeast("ten times the records: scan speed", "%.0f %%", 33, 100*(t[2]-t[0])/(t[3]-t[1]))
}

// longEntries compares entries of count pieces with those of a quarter.
// If time were quadratic they would take 16 times as long.
func (b *bench) longEntries(what, piece string, count int, line string) {
	log := func(name string, count int) command {
		entries := strings.Repeat(errorHeader+strings.Repeat(piece, count)+"\n", 20)
		return replay(oneCore, "--engine", "hyperscan", b.write(name, entries))
	}
	t := b.fastest(replay(oneCore, "--engine", "hyperscan", line), log("quarter.log", count/4), log("whole.log", count))
	atMost(what+", against a quarter of it", "%.1f times", 6, (t[2]-t[0])/(t[1]-t[0]))
}
