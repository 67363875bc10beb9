package builtin

import "sidenote/patterns"

// A triedStep is a line of tried.jsonl, which the trial in test/realnode writes:
// a record's first step, as it read when it cleared the fault on that release.
type triedStep struct{ release, step string }

func readTried() (map[string]triedStep, error) {
	bySlug := map[string]triedStep{}
	err := readLines("tried.jsonl", func(l line) error {
		bySlug[l.text("slug")] = triedStep{l.text("release"), l.text("step")}
		return nil
	})
	return bySlug, err
}

// markTried leaves out a step that has been reworded since its trial.
func markTried(records []patterns.Record) error {
	bySlug, err := readTried()
	for i := range records {
		r := &records[i]
		if tried, ok := bySlug[r.Slug]; ok && len(r.Solutions) > 0 && r.Solutions[0] == tried.step {
			r.Tried = tried.release
		}
	}
	return err
}
