package builtin

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheGeneratedRecordsAreThoseOfTheFiles(t *testing.T) {
	want := load(t)
	got, err := tryTable(generated)
	if *update {
		text := writeTable(want)
		if err := os.WriteFile("records.tsv", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err = tryTable(text)
	}
	if err != nil || len(got) != len(want) {
		t.Fatalf("records.tsv has %d of %d records (%v): run this test with -update", len(got), len(want), err)
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("run this test with -update. If it still fails, the table lacks a field.\ngot  %+v\nwant %+v",
				got[i], want[i])
		}
	}
}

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
		records, err := generate(folderWith("[[advice]]\nslugs = ['a']\nsteps = ['" + step + "']"))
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
		if _, err := generate(folderWith(advice)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAMessageIsGoneOnlyWhereItsFilesWereRead(t *testing.T) {
	library, engine := []string{"lib"}, []string{"lib", "core"}
	releases := []Release{{"1", "a", nil}, {"2", "b", library}, {"3", "c", engine}, {"4", "d", library}}
	for _, c := range []struct{ files, found, releases, goneBy, link string }{
		{"cli/a.rs", "1", "1", "", "a"},
		{"core/a.rs", "1", "1", "3", "a"},
		{"core/a.rs", "1 3", "1..3", "", "c"},
		{"lib/a.rs", "1 3", "1 3", "4", "c"},
		{"lib/a.rs cli/a.rs", "1", "1", "", "a"},
		{"core/a.rs lib/a.rs", "1..4", "1..4", "", "c"},
		{"library/a.rs", "1", "1", "", "a"},
	} {
		files := strings.Fields(c.files)
		r := (&Fact{File: files[0], OtherFiles: files[1:], Releases: strings.Fields(c.found)}).record(releases)
		if strings.Join(r.Releases, " ") != c.releases || r.GoneBy != c.goneBy ||
			!strings.HasPrefix(r.GithubURL, blobURL+c.link+"/") {
			t.Errorf("%+v: got releases %q, gone by %q, link %s", c, r.Releases, r.GoneBy, r.GithubURL)
		}
	}
}
