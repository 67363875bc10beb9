//go:build unix

package realnode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

const triedFile = "../../patterns/builtin/tried.jsonl"

var updateTried = flag.Bool("update", false, "write the first steps that pass their trial to "+triedFile)

// A triedStep is a line of triedFile: a first step, as it read when it cleared its fault on a release.
type triedStep struct {
	Slug    string `json:"slug"`
	Release string `json:"release"`
	Step    string `json:"step"`
}

func readTried(t *testing.T) (steps []triedStep) {
	for line := range bytes.Lines(read(t, triedFile)) {
		steps = append(steps, triedStep{})
		must(t, json.Unmarshal(line, &steps[len(steps)-1]))
	}
	return steps
}

// recordTried notes that a first step has passed. Only this writes triedFile.
func recordTried(t *testing.T, passed triedStep) {
	steps := readTried(t)
	if slices.Contains(steps, passed) {
		return
	}
	if !*updateTried {
		t.Errorf("the step passes, but %s does not say so: run this again with -update", triedFile)
		return
	}
	steps = append(slices.DeleteFunc(steps, func(old triedStep) bool { return old.Slug == passed.Slug }), passed)
	slices.SortFunc(steps, func(a, b triedStep) int { return cmp.Compare(a.Slug, b.Slug) })
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range steps {
		must(t, encoder.Encode(line))
	}
	must(t, os.WriteFile(triedFile, text.Bytes(), 0o600))
}

func builtinBySlug(t *testing.T) map[string]patterns.Record {
	records := builtin.Records()
	bySlug := map[string]patterns.Record{}
	for _, r := range records {
		bySlug[r.Slug] = r
	}
	return bySlug
}

// This needs no node, so every run of the tests notices a claim without a trial, and a step that was reworded since.
func TestTriedStepsAreThoseOfTheTrial(t *testing.T) {
	records, fixes := builtinBySlug(t), allFixes()
	for _, claim := range readTried(t) {
		tries := func(f fix) bool { return f.slug == claim.Slug && f.step == 0 && f.onRelease() == claim.Release }
		if !slices.ContainsFunc(fixes, tries) {
			t.Errorf("%s: no fix tries its first step on %s, so take it out of %s",
				claim.Slug, claim.Release, triedFile)
		}
	}
	for _, f := range fixes {
		if f.step == 0 && records[f.slug].Tried != f.onRelease() {
			t.Errorf("%s: its present first step has not been tried: run TestFixes on a %s node, with -update",
				f.slug, f.onRelease())
		}
	}
}
