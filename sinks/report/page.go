package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// WriteHTML writes the report as one page that loads nothing, and runs no script but its own.
func (r *Report) WriteHTML(w io.Writer) error {
	script := strings.ReplaceAll(pageJS, "\r", "") // as a browser has it when it checks the hash
	sum := sha256.Sum256([]byte(script))
	layout := template.Must(template.New("page").Funcs(template.FuncMap{
		"css":        func() template.CSS { return template.CSS(pageCSS) },
		"script":     func() template.JS { return template.JS(script) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(sum[:]) },

		"text": isolated, "prose": prose, "join": strings.Join,
		"number": text.Number[int64], "plural": text.Plural[int64], "bars": bars,
		"counts": countsText, "kind": milestoneText, "when": incident.When.Text, "detail": detail,
		"badge": badge, "span": spanText, "state": stateText,
		"publish": publishText, "position": position, "tallies": talliesOf, "onlyFinding": isOnlyFinding,
		"database": databaseText, "facts": r.facts, "chart": r.chart, "made": r.madeText, "version": r.nodeVersion,
	}).Parse(pageHTML))
	var html strings.Builder
	if err := layout.Execute(&html, r.page()); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.Printable(strings.ReplaceAll(html.String(), "\r\n", "\n")))
	return err
}

// A page is a report as its template takes it.
type page struct {
	*Report
	// Status is a few words on how things stand now, and Tone the class that colours them.
	Status, Tone string
	// Heading is the summary, up to where it names a problem.
	Heading string
	// Worst is the worst problem that is not over, or nil.
	Worst *card
	// NodeStep is the first step, if that is not Worst's own. Lead then follows it, and introduces Worst.
	NodeStep, Lead string

	Open, Over, Harmless []card
	Subsystems           []string
}

// A card is a problem with the anchor that links to it.
type card struct {
	*incident.Problem
	ID string
}

func (r *Report) page() *page {
	open, over := r.split()
	taken, subsystems := map[string]int{}, map[string]bool{}
	cardsOf := func(problems []*incident.Problem) (cards []card) {
		for _, p := range problems {
			// The ID holds no rank, so a link still works in the next report.
			id := cmp.Or(p.Fault, p.Slug, "problem") + "-" + p.Group[:min(len(p.Group), 8)]
			taken[id]++
			if taken[id] > 1 {
				id += fmt.Sprint("-", taken[id])
			}
			c := card{p, id}
			cards, subsystems[c.Area()] = append(cards, c), true
		}
		return cards
	}
	p := &page{Report: r, Open: cardsOf(open), Over: cardsOf(over), Harmless: cardsOf(r.Noise), NodeStep: r.FirstStep}
	p.Subsystems = slices.Sorted(maps.Keys(subsystems))
	p.Status, p.Tone = r.status()
	p.Heading = r.now
	if len(open) > 0 {
		p.Worst, p.Lead = &p.Open[0], r.lead
	}
	if len(open) > 0 && r.account.First == open[0] {
		p.Heading, p.NodeStep, p.Lead = strings.TrimSpace(r.now+" "+r.lead), "", ""
	}
	return p
}

// status leaves out what is over.
func (r *Report) status() (words, tone string) {
	switch verdict := &r.account.Verdict; {
	case verdict.Status == incident.InTrouble:
		return verdict.Current.String(), verdict.Current.String()
	case verdict.Status == incident.NoVerdict:
		return "no verdict", "info"
	case len(r.Filters) > 0:
		return "nothing within the filters", "info"
	case r.Node == nil && len(r.Problems) > 0:
		return "over", "info"
	case r.Node == nil:
		return "no problem in these logs", "good"
	case len(r.BlindSpots) > 0:
		return "all clear, as far as checked", "good"
	default:
		return "all clear", "good"
	}
}

// IsOver tells the template to give no advice.
func (c card) IsOver() bool { return c.State == incident.Over }

// Area is the subsystem under which the filter finds it.
func (c card) Area() string { return cmp.Or(c.Subsystem, "other") }

// Keywords are what the search finds beyond the card's own text.
func (c card) Keywords() string {
	words := append([]string{c.Fault, c.Group, c.Fingerprint, c.Severity.String()}, c.Example.Also...)
	for _, database := range c.Databases {
		words = append(words, database.Value)
	}
	return strings.Join(words, " ")
}

// Advice is [prose] in which commands are marked for a copy button. A value from a log is never one.
func (c card) Advice(advice string) template.HTML {
	return markUp(advice, func(code string) bool {
		for _, values := range c.Values {
			for _, v := range values {
				if code == patterns.Quote("{{value}}", func(string) string { return v.Value }) {
					return false
				}
			}
		}
		return looksLikeCommand(code)
	})
}

var looksLikeCommand = regexp.MustCompile(`^(?:[a-z/.][\w./-]*|[A-Z_]+(?:=\S*)?) \S`).MatchString

// prose marks up what stands between backticks.
func prose(advice string) template.HTML { return markUp(advice, func(string) bool { return false }) }

func markUp(advice string, isCommand func(code string) bool) (html template.HTML) {
	for _, s := range spans(advice) {
		switch {
		case !s.Code:
			html += isolated(s.Text)
		case isCommand(s.Text):
			html += `<code class="command">` + isolated(s.Text) + "</code>"
		default:
			html += "<code>" + isolated(s.Text) + "</code>"
		}
	}
	return html
}

// rightToLeft matches a run of words from the blocks of Unicode that are written so.
var rightToLeft = func() *regexp.Regexp {
	const word = `[\x{590}-\x{8ff}\x{fb1d}-\x{fdff}\x{fe70}-\x{fefc}\x{10800}-\x{10fff}\x{1e800}-\x{1efff}]+`
	return regexp.MustCompile(word + `(?: +` + word + `)*`)
}()

// isolated escapes a text, and keeps its right-to-left words from reordering the numbers and names beside them.
func isolated(words string) template.HTML {
	return template.HTML(rightToLeft.ReplaceAllString(template.HTMLEscapeString(words), "<bdi>$0</bdi>"))
}
