package builtin

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/semver"

	"sidenote/patterns"
)

// holdAdviceTo applies a rule, which says what is wrong with a record, to all records, and to some that it must refuse.
func holdAdviceTo(t *testing.T, rule func(*patterns.Record) (fault string), bad ...patterns.Record) {
	t.Helper()
	for _, r := range bad {
		if rule(&r) == "" {
			t.Errorf("the rule lets this through: %q", r.Solutions)
		}
	}
	for _, r := range load(t) {
		if fault := rule(&r); fault != "" {
			t.Errorf("%s: %s", r.Slug, fault)
		}
	}
}

func advising(steps ...string) patterns.Record { return patterns.Record{Solutions: steps} }

// The log cannot tell a flipped bit, which costs nothing to repair, from a lost file. The files can.
func TestAdviceForDamageStartsFromCheck(t *testing.T) {
	holdAdviceTo(t, func(r *patterns.Record) string {
		isDamage := slices.ContainsFunc(r.Tags, func(tag string) bool { return strings.HasPrefix(tag, "damage") })
		if isDamage && !strings.Contains(r.Solutions[0], "`sidenote check") {
			return "the first step does not run sidenote check: " + r.Solutions[0]
		}
		return ""
	}, patterns.Record{Tags: []string{"damage"}, Solutions: []string{"Look for a sound copy of the segment."}})
}

func TestGoingBackToABackupIsNeverFirstAndSaysWhatItLoses(t *testing.T) {
	goesBack := regexp.MustCompile("(?i)\\b(restore|replace) [^.]*\\b(directory|replicas?|segments?|clog|database)\\b" +
		"[^.]*\\b(from|with) [^.]*\\bbackup|\\brun from a backup|\\brestore (the whole|`replicas)|\\bput (a backup|the backup's whole)")
	keepsRows := regexp.MustCompile("only `control-db`")
	loss := regexp.MustCompile(`(?i)\b(loses?|destroys)\b`)
	holdAdviceTo(t, func(r *patterns.Record) string {
		for i, step := range r.Solutions {
			if goesBack.MatchString(step) && !keepsRows.MatchString(step) && (i == 0 || !loss.MatchString(step)) {
				return "this comes first, or does not say what it loses: " + step
			}
		}
		return ""
	},
		advising("Restore the bad segment from a backup.", "Cut it, which loses the rest."),
		advising("Restore the directory from a backup, which loses the writes made since."),
		advising("Check the disk.", "Then restore the whole replica from a good backup."))
}

// An older control database points at the replica from before a publish that cleared the data.
func TestRestoringTheControlDatabaseWarnsOfAnOldBackup(t *testing.T) {
	restores := regexp.MustCompile("(?i)\\b(restore|replace|put)( back)?( only)? `control-db`[^.]* (backup|copy)")
	caveat := regexp.MustCompile(`newer than[^.]*\bcleared\b`)
	holdAdviceTo(t, func(r *patterns.Record) string {
		for _, step := range r.Solutions {
			if restores.MatchString(step) && !caveat.MatchString(step) {
				return "this does not say how new the backup has to be: " + step
			}
		}
		return ""
	}, advising("If it is damaged, restore `control-db` from a backup."))
}

var upgradeTo = regexp.MustCompile(
	`(?i)\b(?:upgrade|update|restart the node on|run|install|use)\b[^.;:]*? (\d\.\d+(?:\.\d+)?) or (?:later|newer)`)

// A node that has upgraded its data directory cannot go back.
func TestAHarmlessStepComesBeforeAnUpgrade(t *testing.T) {
	harmless := regexp.MustCompile(`loses nothing|loses no rows|holds no transaction`)
	holdAdviceTo(t, func(r *patterns.Record) string {
		if upgradeTo.MatchString(r.Solutions[0]) && slices.ContainsFunc(r.Solutions[1:], harmless.MatchString) {
			return "an upgrade comes before a step that loses nothing: " + r.Solutions[0]
		}
		return ""
	}, advising("Upgrade to 2.3.0 or later.", "Or move the empty file away: it holds no transaction."))
}

func TestAdviceFitsTheReleasesOfItsWording(t *testing.T) {
	oldBug := regexp.MustCompile(`\b[Bb]efore (\d\.\d+\.\d+)\b`)
	holdAdviceTo(t, func(r *patterns.Record) string {
		if len(r.Releases) == 0 {
			return ""
		}
		oldest, _, _ := strings.Cut(r.Releases[0], "..")
		fixes := slices.Concat(submatches(upgradeTo, r.Solutions[0]), submatches(oldBug, r.Documentation))
		if r.FixedIn != "" {
			fixes = append(fixes, r.FixedIn)
		}
		for _, release := range fixes {
			if semver.Compare("v"+release, "v"+oldest) <= 0 {
				return "every release with this wording has the fix of " + release
			}
		}
		return ""
	},
		patterns.Record{Releases: []string{"2.2.0..2.8.3"}, Solutions: []string{"Upgrade to 1.12.0 or later."}},
		patterns.Record{Releases: []string{"2.2.0"}, Solutions: []string{"Wait."}, FixedIn: "2.2.0"},
		patterns.Record{Releases: []string{"2.2.0"}, Solutions: []string{"Try the latest release, which repairs it."},
			Documentation: "Before 1.11.1 an upgrade could leave such rows."})
}
