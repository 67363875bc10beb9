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
	heading("MB/s", "sidenote, 2 cores", "Hyperscan, 1 core", "Go engine, 1 core", "bare libhs", "`rg -F`")
	for _, f := range []format{nodeText, coloured, moduleJSON, journalJSON} {
		s := b.generate(f.name, b.size, f, 1, b.fromCatalog())
		verify(s)
		cells := []string{f.name}
		for _, seconds := range b.fastest(replay(twoCores, s.path), replay(oneCore, "--engine", "hyperscan", s.path),
			replay(oneCore, "--engine", "go", s.path), bare(s.path), b.ripgrep(s.path)) {
			cells = append(cells, fmt.Sprintf("%.0f", float64(s.bytes)/1e6/seconds))
		}
		row(cells...)
		check(os.Remove(s.path))
	}
}

func figure(what, format string, got float64) { row(what, fmt.Sprintf(format, got)) }

const (
	errorHeader = "2026-03-01T00:00:00.000000Z ERROR crates/core/src/lib.rs:1: "
	oneError    = "TableId `4097` does not exist"
)

// speed prints sidenote's times beside ripgrep's.
func (b *bench) speed() {
	text := b.generate("text", b.size, nodeText, 1, b.fromCatalog())
	heading("Log", "ripgrep", "sidenote, one core", "Two cores", "Two processes", "`report`", "Memory; of `report`")
	b.beside("Node text", text, "-F")
	b.beside("The storm", b.generate("storm", b.size/5, nodeText, 100, fromStorm), "--json")
	b.beside("Every line another error", b.generate("errors", b.size/8, nodeText, 100, b.fromCatalog()), "--json")

	fmt.Println()
	heading("", "Measured")
	t := b.fastest(replay(twoCores, b.line()), command{twoCores, []string{sidenote, "explain", oneError}},
		replay(twoCores, "--emit", "all", text.path))
	figure("One line through `replay`", "%.0f ms", 1e3*t[0])
	figure("One line through `explain`", "%.0f ms", 1e3*t[1])
	figure("`--emit all` on node text, two cores", "%.2f million lines a second", float64(text.lines)/1e6/t[2])
	copies := make([]io.Reader, 10)
	for i := range copies {
		copies[i] = must(os.Open(text.path))
	}
	figure("Memory for ten times the node text, piped", "%.0f MB", peakMemory(replay(twoCores), io.MultiReader(copies...)))
}

// beside prints the row of one log. Two processes side by side show what the machine's second core is worth.
func (b *bench) beside(what string, s sample, rgFlag string) {
	verify(s)
	one, two := replay(oneCore, s.path), replay(twoCores, s.path)
	t := b.fastest(b.ripgrep(rgFlag, s.path), one, two, twice(one), report(s.path))
	row(fmt.Sprintf("%s: %d MB, %d lines", what, s.bytes/1e6, s.lines), fmt.Sprintf("`%s` %.2f s", rgFlag, t[0]),
		fmt.Sprintf("%.2f s: %.2f times as fast", t[1], t[0]/t[1]), fmt.Sprintf("%.2f s: %.2f times one", t[2], t[1]/t[2]),
		fmt.Sprintf("%.2f times one", 2*t[1]/t[3]), fmt.Sprintf("%.2f s", t[4]),
		fmt.Sprintf("%.0f MB; %.0f MB", peakMemory(two, nil), peakMemory(report(s.path), nil)))
}

func (b *bench) line() string { return b.write("line.log", errorHeader+oneError+"\n") }

// growth prints how the cost grows with the catalog, and with the size of an entry.
func (b *bench) growth() {
	heading("", "Measured")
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
	figure("ten times the records: time to load", "%.1f times", t[1]/t[0])
	memory := peakMemory(with(many, line), nil) / peakMemory(with(few, line), nil)
	figure("ten times the records: memory", "%.1f times", memory)
	figure("ten times the records: scan speed", "%.0f %%", 100*(t[2]-t[0])/(t[3]-t[1]))
}

// longEntries compares entries of count pieces with those of a quarter.
// If time were quadratic they would take 16 times as long.
func (b *bench) longEntries(what, piece string, count int, line string) {
	log := func(name string, count int) command {
		entries := strings.Repeat(errorHeader+strings.Repeat(piece, count)+"\n", 20)
		return replay(oneCore, "--engine", "hyperscan", b.write(name, entries))
	}
	t := b.fastest(replay(oneCore, "--engine", "hyperscan", line), log("quarter.log", count/4), log("whole.log", count))
	figure(what+", against a quarter of it", "%.1f times", (t[2]-t[0])/(t[1]-t[0]))
}
