package compile

import (
	"strings"
	"testing"
	"testing/fstest"
)

func folderWith(advice string) fstest.MapFS {
	folder := fstest.MapFS{}
	for name, text := range map[string]string{
		"families.toml":    "[host]\nsteps = ['Restart.']",
		"releases.jsonl":   `{"version": "1.0.0", "commit": "abc"}`,
		"facts/host.jsonl": `{"slug": "a", "message": "no {x}", "file": "a.rs", "line": 3, "releases": ["1.0.0"]}`,
		"tried.jsonl":      `{"slug": "a", "release": "2.8.3", "step": "Add it."}`,
		"advice/host.toml": advice,
	} {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return folder
}

func TestTriedHoldsOnlyForTheStepThatWasTried(t *testing.T) {
	for step, want := range map[string]string{"Add it.": "2.8.3", "Add it now.": ""} {
		records, err := Records(folderWith("[[advice]]\nslugs = ['a']\nsteps = ['" + step + "']"))
		if err != nil || len(records) != 1 || records[0].Tried != want {
			t.Errorf("%q gave %+v, %v", step, records, err)
		}
	}
}

func TestAMistakeInTheAdviceIsNamed(t *testing.T) {
	for advice, want := range map[string]string{
		"[[advice]]\nstep = ['a typo']": "advice/host.toml: line 2: unknown key advice.step",
		"[[advice]]\nslugs = ['b']":     "advice/host.toml: no fact has the slug b",
	} {
		if _, err := Records(folderWith(advice)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
