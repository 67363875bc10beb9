package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"sidenote/patterns"
)

var escape = regexp.MustCompile(`\\(.)`)

// pieces gives the fixed text around a record's placeholders.
func pieces(r *patterns.Record) []string {
	parts := strings.Split(r.MessagePattern, "(.+?)")
	for i := range parts {
		parts[i] = escape.ReplaceAllString(parts[i], "$1")
	}
	return parts
}

func longest(texts []string) string {
	return slices.MaxFunc(texts, func(a, b string) int { return len(a) - len(b) })
}

// literals lists each pattern's longest literal.
func (b *bench) literals() string {
	var list strings.Builder
	for i := range b.records {
		list.WriteString(longest(strings.Split(strings.Join(pieces(&b.records[i]), "\n"), "\n")) + "\n")
	}
	return list.String()
}

// plantable lists the one-line records that any log may hold, that need no context and have no placeholder's brace.
func (b *bench) plantable() (records []*patterns.Record) {
	for i := range b.records {
		r := &b.records[i]
		fixed := strings.Join(pieces(r), " ")
		if r.Only == "" && r.Role != patterns.Wrapper && r.Generic == nil && r.ErrorType != "panic" &&
			len(fixed) >= 30 && len(strings.Fields(fixed)) >= 5 && !strings.ContainsAny(fixed, "\n{") {
			records = append(records, r)
		}
	}
	return records
}

// multiplied gives the records as JSON lines, and times-1 copies of each whose
// words are drawn from the whole catalog's. A copy that happens to match a healthy line is drawn again.
func (b *bench) multiplied(times int) string {
	word := regexp.MustCompile(`[A-Za-z]+`)
	vocabulary := word.FindAllString(b.literals(), -1)
	random := rand.New(rand.NewPCG(2, 2))
	draw := func(old string) string {
		for {
			if drawn := vocabulary[random.IntN(len(vocabulary))]; len(drawn) >= len(old) || len(drawn) > 8 {
				return drawn
			}
		}
	}
	var lines strings.Builder
	for n := range times {
		for _, r := range b.records {
			if original := r.MessagePattern; n > 0 {
				r.Slug, r.ErrorMessage = fmt.Sprint(r.Slug, "-copy-", n), ""
				for again := true; again; again = matchesHealthy(r.MessagePattern) {
					r.MessagePattern = word.ReplaceAllStringFunc(original, draw)
				}
			}
			check(json.NewEncoder(&lines).Encode(&r))
		}
	}
	return lines.String()
}

func matchesHealthy(pattern string) bool {
	expression := regexp.MustCompile(pattern)
	return slices.ContainsFunc(healthyNode, func(s statement) bool { return expression.MatchString(s.message) })
}
