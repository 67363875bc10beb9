package records

import (
	"cmp"
	"fmt"
	"strings"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
)

// describe lays a record out, with the values of the answer's event.
func describe(answer *ask.Answer, terminal sinks.Terminal) string {
	var page strings.Builder
	r, event := answer.Record, &answer.Event
	section := func(title, body string) {
		if strings.TrimSpace(body) != "" {
			page.WriteString("\n" + title + "\n  " + body + "\n")
		}
	}
	prose := func(text string, indent int) string {
		return terminal.Wrap(patterns.Quote(text, event.Captures.Get), indent)
	}
	code := func(lines string) string { return strings.ReplaceAll(text.Printable(lines), "\n", "\n  ") }
	list := func(items []string) string {
		numbered := make([]string, len(items))
		for i, item := range items {
			numbered[i] = fmt.Sprintf("%d. %s", i+1, prose(item, len("  1. ")))
		}
		return strings.Join(numbered, "\n  ")
	}
	if r.Title != "" {
		page.WriteString(terminal.Paint(sinks.Bold, text.OneLine(r.Title)) + "\n")
	}
	heading := fmt.Sprintf("%s[%s]\n%s", cmp.Or(event.Severity, r.Severity, patterns.Error), r.Slug, messageOf(r))
	page.WriteString(code(heading) + "\n")
	if answer.Approximate {
		section("Approximate match",
			prose("Your text only resembles this error. Make sure that the error is yours before you act.", 2))
	}
	if event.Confidence == annotator.Low {
		section("Low confidence", "These words alone do not prove the cause.")
	}
	section("Cause", prose(r.Documentation, 2))
	section("What to do", list(answer.Steps()))
	if r.Tried != "" && len(answer.Steps()) == len(r.Solutions) {
		section("Tried", prose("The first step cleared this fault on a node of SpacetimeDB "+r.Tried+".", 2))
	}
	section("Triggered by", prose(r.TriggerScenarios, 2))
	section("Common situations", prose(r.CommonSituations, 2))
	section("Example fix", code(r.ExampleFix))
	section("Validation", code(r.ValidationCode))
	section("Type guard", code(r.TypeGuard))
	section("Handling", code(r.TryCatchPattern))
	section("Prevention", list(r.PreventionTips))
	section("Examples", code(strings.Join(r.Examples, "\n")))
	var others []string
	for _, other := range event.Also {
		others = append(others, other.Slug+": "+other.Fix)
	}
	section("Also in this text", list(others))
	section("Record", code(factsOf(r)))
	return page.String()
}

// messageOf gives the text that a record is about, or says why it has none.
func messageOf(r *patterns.Record) string {
	switch r.Only {
	case patterns.InCheck:
		return "(a finding of `sidenote check`, and no line in a log)"
	case patterns.InQuestion:
		return "(a question, and no line in a log)"
	default:
		return cmp.Or(r.ErrorMessage, r.MessagePattern)
	}
}

func factsOf(r *patterns.Record) string {
	advice, source, status := r.Advice, r.FilePath, ""
	if r.Builtin && r.Location == "" {
		advice += ", model-written"
	}
	if r.LineNumber > 0 {
		source += fmt.Sprintf(":%d", r.LineNumber)
	}
	if r.HTTPStatus > 0 {
		status = fmt.Sprint(r.HTTPStatus)
	}
	releases := strings.ReplaceAll(strings.Join(r.Releases, ", "), "..", " to ")
	if r.GoneBy != "" {
		releases += "; not among the errors and warnings of " + r.GoneBy
	} else if r.Builtin && releases != "" {
		releases += ", and presumably later"
	}
	pattern := r.MessagePattern
	if !r.Only.MatchesLogs() {
		pattern = ""
	}
	var lines []string
	for _, fact := range [][2]string{
		{"fault", r.Fault}, {"advice", advice}, {"tried", r.Tried}, {"releases", releases}, {"fixed in", r.FixedIn},
		{"subsystem", r.Subsystem}, {"type", r.ErrorType}, {"class", r.ErrorClass}, {"code", r.ErrorCode},
		{"HTTP status", status}, {"handling", r.HandlingStrategy}, {"role", string(r.Role)}, {"only", string(r.Only)},
		{"tags", strings.Join(r.Tags, ", ")}, {"pattern", pattern}, {"repo", r.Repo}, {"source", source},
		{"link", r.GithubURL}, {"id", r.ID}, {"loaded from", r.Location},
	} {
		if fact[1] != "" {
			lines = append(lines, fmt.Sprintf("%-12s %s", fact[0], fact[1]))
		}
	}
	return strings.Join(lines, "\n")
}
