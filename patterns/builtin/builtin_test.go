package builtin

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"sidenote/internal/text"
	"sidenote/patterns"
)

// compiled has the records as their files now give them, so that one run with -update tests what it writes.
var compiled = sync.OnceValues(func() ([]patterns.Record, error) { return generate(os.DirFS(".")) })

func load(t *testing.T) []patterns.Record {
	t.Helper()
	records, err := compiled()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Clone(records)
}

func TestRecordsAreComplete(t *testing.T) {
	releases, err := os.ReadFile("releases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	kebab := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	seen := map[string]bool{}
	for _, r := range load(t) {
		switch {
		case seen[r.Slug] || !kebab.MatchString(r.Slug) || strings.HasPrefix(r.Slug, "sidenote-"):
			t.Errorf("%s: the slug is taken or malformed", r.Slug)
		case r.Documentation == "" || len(r.Solutions) == 0 || r.Severity == 0:
			t.Errorf("%s: cause, steps or severity is missing", r.Slug)
		case !kebab.MatchString(r.Fault):
			t.Errorf("%s: its fault %q is not lower-case words with hyphens between them", r.Slug, r.Fault)
		case !isTitle(r.Title):
			t.Errorf("%s: its title %q is not one line of up to 100 characters, with no full stop or {{capture}}",
				r.Slug, r.Title)
		case strings.HasSuffix(r.ErrorMessage, " "):
			t.Errorf("%s: no line ends in a space, so end the message in a placeholder", r.Slug)
		case r.FixedIn != "" && !strings.Contains(string(releases), strconv.Quote(r.FixedIn)):
			t.Errorf("%s: fixed in %s, which is no release", r.Slug, r.FixedIn)
		}
		seen[r.Slug] = true
	}
}

func isTitle(title string) bool {
	return title != "" && title == text.OneLine(title) && utf8.RuneCountInString(title) <= 100 &&
		!strings.HasSuffix(title, ".") && !strings.Contains(title, "{{")
}

func TestDestructiveStepsWarnAndComeLast(t *testing.T) {
	destroys := regexp.MustCompile("`[^`]*(--delete-data|--clear-database|spacetime delete|server clear|" +
		"\\brm |DELETE FROM [^s])[^`]*`|" +
		`(?i)\b(remove|delete|move|truncate) (the |that |its |a |this )?([\w/<>` + "`" +
		`.-]+ )?(segment|snapshot|lock file|data directory)\b`)
	forbids := regexp.MustCompile(`(?i)\b(do not|don't|never|without|instead of|not need)\b`)
	for _, r := range load(t) {
		for i, step := range r.Solutions {
			at := destroys.FindStringIndex(step)
			if at == nil || forbids.MatchString(step[:at[0]]) {
				continue
			}
			if !strings.Contains(strings.ToLower(step), "back up") || i == 0 && len(r.Solutions) > 1 {
				t.Errorf("%s: step %d can destroy data, and comes first or does not say to back up: %s",
					r.Slug, i+1, step)
			}
		}
	}
}

// outranked lists the records that lose their own message, each with its winner.
var outranked = map[string]string{
	// Its made-up value is a word with an s in it, where a real one is a number.
	"timed-out-after-s": "nothing",
	// These lose to another wording of the same error.
	"invalid-commit-in-segment-offset-source":     "repo-invalid-commit-in-segment-offset-sourc",
	"log-format-version-mismatch-current-segment": "log-format-version-mismatch-current-segmen",
	"open-fails-table-missing-from-st-table":      "start-fails-table-missing-from-st-table",
}

func TestRecordsRankFirstForTheirOwnMessages(t *testing.T) {
	catalog, problems := patterns.NewCatalog(load(t))
	index, err := catalog.Compile(patterns.DefaultEngine())
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	matcher := index.NewMatcher()
	values := []string{"4097", "player", "/stdb/data/replicas/1", `"ash"`, "Some(7)",
		strings.Repeat("c2", 32), "guild_member.id"}
	wrappers := []string{"%s", "internal error: %s",
		"error starting database: failed to init replica 1 for c200: DatabaseError: %s",
		"Error: could not go on\n\nCaused by:\n    %s", "Database update rejected: Errors occurred:\n%s\n\n"}
	unquote := regexp.MustCompile(`\\(.)`)
	lost := map[string]string{}
	for _, r := range catalog.Records() {
		message := r.MessagePattern
		for n := len(r.Slug); strings.Contains(message, "(.+?)"); n++ { // a new record changes no other's values
			message = strings.Replace(message, "(.+?)", values[n%len(values)], 1)
		}
		message = unquote.ReplaceAllString(message, "$1")
		for _, wrapper := range wrappers {
			text, winner := fmt.Sprintf(wrapper, message), "nothing"
			matches := matcher.MatchText(text, patterns.Context{Module: r.Only == patterns.InModule})
			if len(matches) > 0 {
				winner = matches[0].Record.Slug
			}
			if !r.Only.MatchesLogs() {
				if slices.ContainsFunc(matches, func(m patterns.Match) bool { return m.Record == r }) {
					t.Errorf("%s is for no log, but matches %q", r.Slug, text)
				}
			} else if winner != r.Slug {
				if outranked[r.Slug] != winner {
					t.Errorf("%s: %s ranks first for %q", r.Slug, winner, text)
				}
				lost[r.Slug] = winner
				break
			}
			if r.Role == patterns.Wrapper {
				break // inside others it is not meant to win
			}
		}
	}
	for slug := range outranked {
		if lost[slug] == "" {
			t.Errorf("%s is no longer outranked: take it off the list", slug)
		}
	}
}

func TestIDsAreDistinctAndOnlyAModulesTwinHasItsOwn(t *testing.T) {
	records, owners := load(t), map[string]string{}
	for _, r := range records {
		if other, taken := owners[r.ID]; taken {
			t.Errorf("%s and %s share an id", other, r.Slug)
		}
		owners[r.ID] = r.Slug
	}
	for _, r := range records {
		if r.ID != r.DeriveID() && r.Only != patterns.InQuestion && (r.Only != patterns.InModule || owners[r.DeriveID()] == "") {
			t.Errorf("%s has lost the id that errlookup derives", r.Slug)
		}
	}
}

func TestSpecificContextsLead(t *testing.T) {
	catalog, _ := patterns.NewCatalog(load(t))
	index, err := catalog.Compile(patterns.Go)
	if err != nil {
		t.Fatal(err)
	}
	const control, offsets = "failed to initialize control db\n\nCaused by:\n    ", "failed to append to offset index: "
	for want, text := range map[string]string{
		"failed-to-initialize-control-db":    control + "database error: Unsupported: an old format",
		"failed-to-append-to-offset-index-e": offsets + "Key should be monotonically increasing: input: 4, last: 9",
		"disk-full":                          offsets + "No space left on device (os error 28)",
	} {
		matches := index.NewMatcher().MatchText(text, patterns.Context{Logged: true})
		if len(matches) == 0 || matches[0].Record.Slug != want {
			t.Errorf("%q does not give %s", text, want)
		}
	}
}

// An error reaches chat by default.
func TestWhatNeedsNoDoingIsNoError(t *testing.T) {
	for _, r := range load(t) {
		if strings.HasPrefix(r.Solutions[0], "Nothing needs doing") && r.Severity != patterns.Info && r.Severity != patterns.Warning {
			t.Errorf("%s is %q", r.Slug, r.Severity)
		}
	}
}

func TestWhatIsATitle(t *testing.T) {
	for title, want := range map[string]bool{
		"The port is in use": true, "": false, "The port is in use.": false, "The port\nis in use": false,
		"Port {{port}} is in use": false, strings.Repeat("long ", 20) + "title": false,
	} {
		if isTitle(title) != want {
			t.Errorf("%q: want %t", title, want)
		}
	}
}
