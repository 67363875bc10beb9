package builtin

import (
	"regexp"
	"strings"
	"testing"

	"sidenote/patterns"
)

// Messages that read like internal errors, though the reader can remove their trigger or must act at once.
func TestRareErrorsHaveAFirstStepOfTheirOwn(t *testing.T) {
	catalog, problems := patterns.NewCatalog(load(t))
	index, err := catalog.Compile(patterns.DefaultEngine())
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	for text, step := range map[string]string{
		"Error: Could not find StdbModule.csproj at arena/spacetimedb/StdbModule.csproj":  "--lang csharp",
		"Received binary fragment while previous data pending":                            "1.11.3",
		"Failed to finish tracking reducer request: 12":                                   "Nothing needs doing",
		"missing system table index id for index st_x of table st_y":                      "official release",
		"Invariant violation during query planning: Failed to create 2-column index scan": "Simplify the query",
		"tx offset sender dropped, exiting send worker":                                   "Restart the node",
		"prefix length leaves no room for a range in ranged index scan":                   "each indexed column",
		// The advice of a wrapper is for a cause that no record knows, and gives way to one that is known.
		"unexpected update error: a reason of tomorrow":                     "`find`",
		"opening segment for resume: a reason of tomorrow":                  "sidenote check",
		"opening segment for resume: No space left on device (os error 28)": "df -h",
	} {
		matches := index.NewMatcher().MatchText(text, patterns.Context{})
		if len(matches) == 0 {
			t.Errorf("no record for %q", text)
		} else if r := matches[0].Record; r.Advice != "specific" || !strings.Contains(r.Solutions[0], step) {
			t.Errorf("%q gives %s with %s advice: %s\nwant %q", text, r.Slug, r.Advice, r.Solutions[0], step)
		}
	}
}

// A panic ends a standalone node, so advice that only mends the trigger leaves every database down.
func TestAdviceForANodesPanicSaysThatTheNodeIsDown(t *testing.T) {
	saysSo := regexp.MustCompile(`(?i)start|exit|crash|sidenote check`)
	holdAdviceTo(t, func(r *patterns.Record) string {
		inNode := r.Subsystem != "cli" && r.Subsystem != "sdk" && !strings.HasPrefix(r.Subsystem, "module-")
		if inNode && r.FilePath != "" && r.ErrorType == "panic" && r.Severity == patterns.Critical &&
			r.Advice == "specific" && !saysSo.MatchString(r.Documentation+strings.Join(r.Solutions, " ")) {
			return "says nothing of the node's exit"
		}
		return ""
	}, patterns.Record{
		FilePath: "view.rs", ErrorType: "panic", Severity: patterns.Critical, Advice: "specific",
		Solutions: []string{"Fix the view."},
	})
}
