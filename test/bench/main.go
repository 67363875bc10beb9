// Command bench compares bin/sidenote with ripgrep and with a bare libhs scan,
// as whole processes on generated logs, and prints the tables of docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

type bench struct {
	dir  string
	size int
	runs int
	// budget is how long one command is run again.
	budget  time.Duration
	records []patterns.Record
}

func main() {
	log.SetFlags(0)
	megabytes := flag.Int("mb", 256, "size of the largest log, in MB")
	runs := flag.Int("runs", 15, "runs of each command, of which the fastest counts")
	keep := flag.String("keep", "", "leave the logs in this folder")
	only := flag.String("only", "", "print just one table: speed, formats, growth, check, top or backup")
	scanOnly := flag.String("bare", "", "do nothing but scan this log with libhs")
	flag.Parse()
	if *scanOnly != "" {
		bareScan(*scanOnly)
		return
	}
	b := bench{dir: *keep, size: *megabytes * 1e6, runs: *runs}
	b.records = slices.DeleteFunc(builtin.Records(), func(r patterns.Record) bool { return !r.Only.MatchesLogs() })
	if b.dir == "" {
		b.dir = must(os.MkdirTemp("", "sidenote-bench"))
		defer func() { check(os.RemoveAll(b.dir)) }()
	}
	check(os.MkdirAll(b.dir, 0o750))
	b.dir = must(filepath.Abs(b.dir))
	b.write("literals", b.literals())
	fmt.Println(machine(len(b.records)))
	for _, table := range []struct {
		name   string
		budget time.Duration
		print  func()
	}{
		{"speed", 15 * time.Second, b.speed},
		{"formats", 3 * time.Second, b.formats},
		{"growth", 5 * time.Second, b.growth},
		{"check", 10 * time.Second, b.checks},
		{"top", 15 * time.Second, b.top},
		{"backup", 0, b.backups},
	} {
		if *only == "" || *only == table.name {
			b.budget = table.budget
			fmt.Println()
			table.print()
		}
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, text string) string {
	check(os.WriteFile(b.path(name), []byte(text), 0o600))
	return b.path(name)
}

// check ends the benchmark, whose figures are worthless after any failure.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
