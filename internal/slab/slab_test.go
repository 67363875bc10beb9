package slab

import (
	"strings"
	"testing"
)

func TestCopiesHoldUntilAResetAndThenTakeNoNewMemory(t *testing.T) {
	var texts []string
	for i := range 3000 {
		texts = append(texts, strings.Repeat(string(rune('a'+i%26)), i%300))
	}
	var s Slab[byte]
	kept := make([]string, len(texts))
	fill := func() {
		s.Reset()
		for i, text := range texts {
			kept[i] = String(&s, text)
		}
	}
	if allocations := testing.AllocsPerRun(2, fill); allocations != 0 {
		t.Errorf("%v allocations after the first round", allocations)
	}
	for i, text := range texts {
		if kept[i] != text {
			t.Fatalf("copy %d is %q, want %q", i, kept[i], text)
		}
	}
}

func TestAnAppendToACopyLeavesTheNextAlone(t *testing.T) {
	var s Slab[int]
	first, second := s.Copy(1), s.Copy(2)
	if grown := append(first, 3); second[0] != 2 || grown[0] != 1 {
		t.Error(grown, second)
	}
}

func TestLargeCopiesAndThoseOfNoSlabLast(t *testing.T) {
	var s Slab[byte]
	long := strings.Repeat("a", 2*chunkBytes)
	large, unheld := String(&s, long), String(nil, "b")
	s.Reset()
	String(&s, "c")
	if large != long || unheld != "b" {
		t.Error("a copy was overwritten")
	}
}
