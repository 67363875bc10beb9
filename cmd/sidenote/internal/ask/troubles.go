package ask

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"sidenote/internal/text"
	"sidenote/patterns"
)

//go:embed troubles.toml
var troublesFile []byte

// A trouble is something that goes wrong without an error line. troubles.toml explains its cues.
type trouble struct {
	Slug, Title, Cause string
	Steps              []string
	Cues               [][]string
}

// maxQuestion bounds a question, in bytes. In a long log, a trouble's words would occur by chance.
const maxQuestion = 600

var troubles = sync.OnceValue(func() []trouble {
	var file struct {
		Words   map[string]string
		Trouble []trouble
	}
	if err := toml.Unmarshal(troublesFile, &file); err != nil {
		panic(err) // the file is built in, and tested
	}
	for _, t := range file.Trouble {
		for _, all := range t.Cues {
			for i := range all {
				for name, words := range file.Words {
					all[i] = strings.ReplaceAll(all[i], "@"+name, words)
				}
			}
		}
	}
	return file.Trouble
})

func (t trouble) record() *patterns.Record {
	return &patterns.Record{
		Slug: t.Slug, Fault: t.Slug, Title: t.Title, Documentation: t.Cause, Solutions: t.Steps,
		Severity: patterns.Warning, Advice: "specific", Builtin: true,
	}
}

// troublesIn gives the troubles that a question describes.
func troublesIn(question string) (answers []Answer) {
	if len(question) > maxQuestion {
		return nil
	}
	question = strings.ReplaceAll(strings.ToLower(text.OneLine(question)), "’", "'")
	isMissing := func(cue string) bool { return !regexp.MustCompile(`\b(?:` + cue + `)`).MatchString(question) }
	areAllThere := func(cues []string) bool { return !slices.ContainsFunc(cues, isMissing) }
	for _, t := range troubles() {
		if slices.ContainsFunc(t.Cues, areAllThere) {
			answers = append(answers, Answer{Record: t.record(), Approximate: true})
		}
	}
	return answers
}
