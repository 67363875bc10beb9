package compile

import (
	"io/fs"

	"sidenote/patterns"
)

// A triedStep is a line of tried.jsonl, which the trial in test/realnode writes:
// a record's first step, as it read when it cleared the fault on that release.
type triedStep struct{ Slug, Release, Step string }

// markTried leaves out a step that has been reworded since its trial.
func markTried(files fs.FS, records []patterns.Record) error {
	bySlug := map[string]triedStep{}
	err := readLines(files, "tried.jsonl", func(tried triedStep) error {
		bySlug[tried.Slug] = tried
		return nil
	})
	for i := range records {
		r := &records[i]
		if tried, ok := bySlug[r.Slug]; ok && len(r.Solutions) > 0 && r.Solutions[0] == tried.Step {
			r.Tried = tried.Release
		}
	}
	return err
}
