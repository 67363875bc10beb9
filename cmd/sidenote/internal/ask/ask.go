// Package ask finds the records for what a person asks about: a name, the text of an error, the hash of a problem in
// their logs, or a question in their own words.
package ask

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/patterns"
	"sidenote/sources"
)

// An Answer is a record, and how it was found.
type Answer struct {
	// Record is nil for an error in the logs that no record knows.
	Record *patterns.Record
	// Event is the entry that led to the record, if any. For an approximate answer it has only captures.
	Event annotator.Event
	// Approximate is set if the text only resembles the record, and Whole if it has all of the record's words.
	Approximate, Whole bool
	// Seen counts the entries in the logs, if they were searched.
	Seen int
}

// Steps gives the record's steps. A guess does not lead with one that interrupts a game or gives up data.
func (a *Answer) Steps() []string {
	if !a.Approximate && a.Event.Confidence != annotator.Low || !slices.Contains(a.Record.Tags, "drastic") {
		return a.Record.Solutions
	}
	const confirm = "Make sure first that this is your error: compare the whole message with yours, " +
		"or run `sidenote check`, which looks at the node and changes nothing."
	return append([]string{confirm}, a.Record.Solutions...)
}

// An Asker answers from one catalog.
type Asker struct {
	Catalog *patterns.Catalog
	Engine  patterns.Engine
	Redact  []*regexp.Regexp
}

// Name gives the records with this slug or id, or else all wordings of this fault, specific advice first.
func (a Asker) Name(name string) (answers []Answer) {
	records := a.Catalog.Records()
	var ids map[*patterns.Record]string
	if IsHash(name) { // as every derived id is
		ids = IDs(records)
	}
	var ofFault []Answer
	for _, r := range records {
		if strings.EqualFold(r.Slug, name) || strings.EqualFold(cmp.Or(ids[r], r.ID), name) {
			answers = append(answers, Answer{Record: r})
		} else if strings.EqualFold(r.Fault, name) {
			ofFault = append(ofFault, Answer{Record: r})
		}
	}
	if answers == nil {
		answers = ofFault
	}
	slices.SortStableFunc(answers, func(a, b Answer) int { return adviceRank(a.Record) - adviceRank(b.Record) })
	return answers
}

// adviceRank orders a fault's records by how directly their advice answers someone who has only its name.
func adviceRank(r *patterns.Record) int {
	switch {
	case slices.Contains(r.Tags, "rare"): // its advice fits that wording alone
		return 3
	case r.Advice == "family":
		return 2
	case r.Role == patterns.Wrapper:
		return 1
	default:
		return 0
	}
}

// IDs gives each record's id. A record without an id gets the id that errlookup would derive, unless an earlier record
// has that id.
func IDs(records []*patterns.Record) map[*patterns.Record]string {
	ids, taken := make(map[*patterns.Record]string, len(records)), make(map[string]bool, len(records))
	for _, r := range records {
		id := r.ID
		if id == "" {
			id = r.DeriveID()
			if taken[id] {
				id = r.DistinctID()
			}
		}
		ids[r], taken[id] = id, true
	}
	return ids
}

// eachEvent reads a source as replay would.
func (a Asker) eachEvent(ctx context.Context, options annotator.Options, source annotator.Source, visit visitor) error {
	options.Engine, options.Redact = a.Engine, a.Redact
	pipeline, err := annotator.New(a.Catalog, options)
	if err != nil {
		return err
	}
	return pipeline.Run(ctx, visit, source)
}

// A visitor is a sink that looks at one event at a time, and may keep it.
type visitor func(*annotator.Event)

func (v visitor) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		v(new(events[i].Clone()))
	}
	return nil
}

func (visitor) Flush(context.Context) error { return nil }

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
