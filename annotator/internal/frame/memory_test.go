package frame

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sidenote/annotator/internal/dialect"
)

const errorLine = "2026-03-01T10:00:00.123456Z ERROR crates/core/src/lib.rs:3: "

// A counter is a framer's end that keeps only numbers.
type counter struct{ entries, truncated int }

func (c *counter) open(budget *Budget) *Framer {
	return New(UnknownChannel, 0, budget, func(e *Entry, _ string) {
		c.entries++
		if e.Truncated {
			c.truncated++
		}
	})
}

func write(f *Framer, text string) {
	for piece := range slices.Chunk([]byte(text), 256<<10) {
		f.Write(piece)
	}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestJSONOfManyValuesTakesLittleMemory(t *testing.T) {
	line := `{"a":[` + strings.Repeat("1,", 1<<20) + `1],"message":"kept"}`
	var parser dialect.Parser
	before := liveBytes()
	value, cut, err := parser.Parse(line)
	if grown := liveBytes() - before; err != nil || !cut || grown > 32<<20 {
		t.Fatalf("cut %t, %d bytes, %v", cut, grown, err)
	}
	if got := string(value.GetStringBytes("message")); got != "kept" {
		t.Errorf("the field after the array is %q", got)
	}
}

func TestManyWritersWithOpenEntriesAreCut(t *testing.T) {
	var c counter
	f := c.open(new(Budget))
	for _, text := range []string{errorLine + "x", strings.Repeat("y", 50_000)} {
		for writer := range 900 {
			write(f, fmt.Sprintf("db-%d | %s\n", writer, text))
		}
	}
	if live := liveBytes(); live > 32<<20 {
		t.Errorf("%d bytes are held", live)
	}
	f.Close()
	if c.entries < 900 || c.truncated == 0 {
		t.Errorf("%d entries, %d of them cut", c.entries, c.truncated)
	}
}

func TestHugeLinesOfSeveralStreamsShareABudget(t *testing.T) {
	var c counter
	var budget Budget
	framers := make([]*Framer, 12)
	for i := range framers {
		framers[i] = c.open(&budget)
		write(framers[i], errorLine+strings.Repeat("x", 5<<20))
	}
	if live := liveBytes(); live > 40<<20 {
		t.Errorf("%d bytes are held", live)
	}
	for _, f := range framers {
		f.Close()
	}
	if c.entries != 12 || c.truncated != 12 || budget.held.Load() != 0 {
		t.Errorf("%d entries, %d of them cut, and %d bytes still counted", c.entries, c.truncated, budget.held.Load())
	}
}

func TestAnExportOnOneLineMayPassTheLimitOfALine(t *testing.T) {
	record := `{"message":"` + errorLine + strings.Repeat("x", 8000) + `"}`
	records := dialect.MaxLine/len(record) + 100
	var c counter
	f := c.open(new(Budget))
	write(f, `{"events":[`+strings.Repeat(record+",", records-1)+record+"]}\n"+errorLine+"after\n")
	f.Close()
	if c.entries != records+1 || c.truncated != 0 {
		t.Errorf("%d entries, %d of them cut, want %d", c.entries, c.truncated, records+1)
	}
}

// A reader that tried the rest of the line again after each break would take quadratic time, and time out.
func TestAHugeLineThatOnlyStartsLikeAnExportIsCut(t *testing.T) {
	var c counter
	f := c.open(new(Budget))
	write(f, strings.Repeat(`[{"a"`, dialect.MaxLine/4)+"\n"+errorLine+"after\n")
	f.Close()
	if c.entries != 3 || c.truncated != 1 {
		t.Errorf("%d entries, %d of them cut", c.entries, c.truncated)
	}
}
