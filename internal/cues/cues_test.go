package cues

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestTheFileAndTheCodeHaveTheSameCues(t *testing.T) {
	var inFile map[string]Cue
	if err := toml.Unmarshal(file, &inFile); err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("cues.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, used := range regexp.MustCompile(`byName\["(\w+)"\]`).FindAllSubmatch(source, -1) {
		name := string(used[1])
		if cue := inFile[name]; len(cue) == 0 || slices.Contains(cue, "") {
			t.Errorf("%s is missing, or has an empty wording", name)
		}
		delete(inFile, name)
	}
	for name := range inFile {
		t.Errorf("nothing reads %s", name)
	}
}

func TestAFramesCueEndsInAHash(t *testing.T) {
	for _, words := range Frame {
		if words[len(words)-1] != '#' {
			t.Errorf("the framer would miss %q", words)
		}
	}
}

func TestEveryWordingCounts(t *testing.T) {
	cue := Cue{"updating ", "publishing "}
	for _, words := range cue {
		before, after, found := cue.Cut("now " + words + "shop")
		if before != "now " || after != "shop" || !found || !cue.Starts(words+"shop") || !cue.Ends("now "+words) {
			t.Errorf("%q is not found", words)
		}
	}
	if cue.In("deleting shop") || cue.Starts("now updating shop") || cue.Ends("now updating shop") {
		t.Error("a cue is found where it is not")
	}
}
