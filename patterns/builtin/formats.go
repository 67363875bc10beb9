package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"sidenote/patterns"
)

// Repo is the repository whose messages the facts describe.
const Repo = "clockworklabs/SpacetimeDB"

// A Fact is one line of facts/SUBSYSTEM.jsonl, with what the source says about a message.
type Fact struct {
	Slug string `json:"slug"`
	// Message is in the syntax of [patterns.PatternOf].
	Message string `json:"message"`
	// Names has one name for each group of the pattern, where Message leaves any unnamed.
	Names    []string          `json:"names,omitempty"`
	Type     string            `json:"type"`
	Severity patterns.Severity `json:"severity"`
	// File and Line are those of the newest release that has the message and shows that file.
	File       string   `json:"file"`
	Line       int      `json:"line"`
	OtherFiles []string `json:"otherFiles,omitempty"`
	Releases   []string `json:"releases"`
}

// A Release is one line of releases.jsonl, which is ordered oldest first.
type Release struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	// Only has the folders that were read of a release that is known from packages. The rest of it is not known.
	Only []string `json:"only,omitempty"`
}

// Shows reports whether a file of the repository, or its absence, could be seen in the release.
func (r Release) Shows(file string) bool {
	holdsFile := func(folder string) bool { return strings.HasPrefix(file, folder+"/") }
	return r.Only == nil || slices.ContainsFunc(r.Only, holdsFile)
}

// An adviceFile is one file of advice/. docs/catalog.md describes the format.
type adviceFile struct {
	Wrappers []string             `toml:"wrappers"`
	Generic  []string             `toml:"generic"`
	Ignore   []string             `toml:"ignore"`
	Advice   []adviceForSlugs     `toml:"advice"`
	Records  []adviceWithMessages `toml:"record"`
	// Names gives a fault and a title to single records, such as those with their family's advice.
	Names map[string][2]string `toml:"names"`
	// Words names the patterns that the cues of several questions share.
	Words map[string]string `toml:"words"`
}

type advice struct {
	Tags            []string          `toml:"tags"`
	Fault           string            `toml:"fault"`
	Title           string            `toml:"title"`
	Severity        patterns.Severity `toml:"severity"`
	Cause           string            `toml:"cause"`
	Steps           []string          `toml:"steps"`
	Role            patterns.Role     `toml:"role"`
	Generic         *bool             `toml:"generic"`
	Only            patterns.Scope    `toml:"only"`
	FixedIn         string            `toml:"fixed_in"`
	Examples        []string          `toml:"examples"`
	CounterExamples []string          `toml:"counter_examples"`
}

// adviceWithMessages is advice with the messages, if any, that are not among the facts. Each becomes a record.
type adviceWithMessages struct {
	advice
	Slug     string            `toml:"slug"`
	Message  string            `toml:"message"`
	Messages map[string]string `toml:"messages"`
	Type     string            `toml:"type"`
	// Cues make the record a question. advice/question.toml describes them.
	Cues [][]string `toml:"cues"`
}

// adviceForSlugs is advice for facts too.
type adviceForSlugs struct {
	adviceWithMessages
	Slugs []string `toml:"slugs"`
}

// AdviceSlugs lists the slugs of the facts that a file of advice/ names, and those of the records that it adds.
func AdviceSlugs(text []byte) (named, added []string, err error) {
	var file adviceFile
	if err := decodeTOML(text, &file); err != nil {
		return nil, nil, err
	}
	named = slices.Concat(file.Wrappers, file.Generic, file.Ignore)
	for _, a := range file.Advice {
		named, added = append(named, a.Slugs...), append(added, a.ownSlugs()...)
	}
	for _, a := range file.Records {
		added = append(added, a.ownSlugs()...)
	}
	return named, added, nil
}

// ownSlugs lists the messages of both spellings, `slug` with `message` and `messages.SLUG`, in order.
func (a *adviceWithMessages) ownSlugs() []string {
	slugs := append(slices.Collect(maps.Keys(a.Messages)), a.Slug)
	slices.Sort(slugs)
	return slices.DeleteFunc(slices.Compact(slugs), func(slug string) bool { return slug == "" })
}

func decodeTOML(text []byte, value any) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(value)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok { // its own text names no key
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("line %d: unknown key %s", line, strings.Join(first.Key(), "."))
	}
	return err
}
