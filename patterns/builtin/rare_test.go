package builtin

import (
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
		"AddIndex: `guild_name_idx_btree` not found in new module def":                    "smaller steps",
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
