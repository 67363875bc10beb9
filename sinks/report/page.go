package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/text"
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

		"text": escaped, "logged": logged, "prose": prose, "join": strings.Join, "clip": text.Clip,
		"short": text.ShortName, "times": timesText, "number": text.Number[int64], "plural": text.Plural[int64],
		"kind": milestoneText, "when": incident.When.Text, "detail": detail, "problemOf": r.problemOf, "bars": bars,
		"anchor": anchor, "badge": badge, "span": spanText, "state": stateText, "evidence": evidenceOf,
		"publish": publishText, "position": position, "tallies": talliesOf, "onlyFinding": isOnlyFinding,
		"database": databaseText, "facts": r.facts, "chart": r.chart, "made": r.madeText, "version": r.nodeVersion,
		"percent": percent,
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
	Worst *incident.Problem
	// NodeStep is the first step, if that is not Worst's own. Lead then follows it, and introduces Worst.
	NodeStep, Lead string
	Open, Over     []*incident.Problem
}

func (r *Report) page() *page {
	p := &page{Report: r, Heading: r.now, Worst: r.account.Worst, NodeStep: r.FirstStep, Lead: r.lead}
	p.Open, p.Over = r.split()
	p.Status, p.Tone = r.status()
	if p.Worst != nil && r.account.First == p.Worst {
		p.Heading, p.NodeStep, p.Lead = text.Join(" ", r.now, strings.TrimSpace(r.lead)), "", ""
	}
	return p
}

// anchor holds no rank, so a link still works in the next report.
func anchor(p *incident.Problem) string {
	group := p.Group
	if len(group) == len(annotator.GroupOf()) { // the start of a hash is enough
		group = group[:8]
	}
	return cmp.Or(p.Fault, p.Slug, "problem") + "-" + group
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
