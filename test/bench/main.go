// Command bench compares bin/sidenote with ripgrep and with a bare libhs scan,
// as whole processes on generated logs, and prints the tables of docs/performance.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

type bench struct {
	dir  string
	size int
	runs int
	// budget is how long one command is run again.
	budget time.Duration
	*catalog
}

func main() {
	log.SetFlags(0)
	megabytes := flag.Int("mb", 256, "size of each log, in MB")
	runs := flag.Int("runs", 15, "runs of each command, of which the fastest counts")
	keep := flag.String("keep", "", "leave the logs in this folder")
	only := flag.String("only", "", "print just one table: targets or formats")
	scanOnly := flag.String("bare", "", "do nothing but scan this log with libhs")
	flag.Parse()
	if *scanOnly != "" {
		check(bareScan(*scanOnly))
		return
	}
	b := bench{dir: *keep, size: *megabytes * 1e6, runs: *runs}
	if b.dir == "" {
		b.dir = must(os.MkdirTemp("", "sidenote-bench"))
		defer func() { check(os.RemoveAll(b.dir)) }()
	}
	check(os.MkdirAll(b.dir, 0o750))
	b.catalog = loadCatalog()
	b.write("patterns", b.regexps())
	b.write("literals", b.literals())
	fmt.Printf("%s\n\n", machine(len(b.records)))
	if *only != "formats" {
		b.budget = 20 * time.Second
		b.targets()
	}
	if *only != "targets" {
		b.budget = 3 * time.Second
		b.formats()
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
