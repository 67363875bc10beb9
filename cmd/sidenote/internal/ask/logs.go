package ask

import (
	"context"
	"regexp"
	"strings"

	"sidenote/annotator"
	"sidenote/sources"
)

var hash = regexp.MustCompile(`^[0-9a-fA-F]{16}$`)

// IsHash reports whether a word looks like a group or a fingerprint.
func IsHash(word string) bool { return hash.MatchString(word) }

// Hash looks for a group or a fingerprint in logs or saved events, and answers with its newest entry.
// The answer's Seen is zero if there is none.
func (a Asker) Hash(ctx context.Context, hash string, logs annotator.Source) (Answer, error) {
	var answer Answer
	err := a.eachEvent(ctx, annotator.Options{OwnEvents: true}, logs, func(e *annotator.Event) {
		if strings.EqualFold(e.Group, hash) || strings.EqualFold(e.Fingerprint, hash) {
			answer.Seen++
			if e.Time.IsZero() || !e.Time.Before(answer.Event.Time) {
				answer.Event = *e
			}
		}
	})
	answer.Record = answer.Event.Matched
	if ref := answer.Event.Record; answer.Record == nil && ref != nil { // a saved event only names its record
		for _, r := range a.Catalog.Records() {
			if r.Slug == answer.Event.Slug && r.Repo == ref.Repo {
				answer.Record = r
			}
		}
	}
	return answer, err
}

// Panics gives the panics in a module's log, oldest first.
func (a Asker) Panics(ctx context.Context, log string) (panics []annotator.Event, _ error) {
	err := a.eachEvent(ctx, annotator.Options{}, textSource(log), func(e *annotator.Event) {
		if e.Level == annotator.LevelPanic {
			panics = append(panics, *e)
		}
	})
	return panics, err
}

func textSource(text string) annotator.Source {
	return sources.NewSaved([]string{"-"}, strings.NewReader(text), nil, func(error) {}) // reading a string cannot fail
}
