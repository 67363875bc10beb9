package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidenote/internal/yamlfile"
	"sidenote/patterns"
)

// A choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value   *T
	options []T
}

func oneOf[T ~string](value *T, options ...T) choice[T] { return choice[T]{value, options} }

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string {
	words := make([]string, len(c.options))
	for i, option := range c.options {
		words[i] = string(option)
	}
	return strings.Join(words, "|")
}

func (c choice[T]) Set(text string) error {
	word := T(strings.ToLower(text))
	if !slices.Contains(c.options, word) {
		return fmt.Errorf("use one of %s", strings.ReplaceAll(c.Type(), "|", ", "))
	}
	*c.value = word
	return nil
}

type severityValue struct{ *patterns.Severity }

func (severityValue) Type() string            { return "severity" }
func (s severityValue) Set(text string) error { return s.UnmarshalText([]byte(text)) }

// failOnValue is a severity, or "none".
type failOnValue struct{ severityValue }

func (f failOnValue) Set(text string) error {
	if strings.EqualFold(text, "none") {
		*f.Severity = 0
		return nil
	}
	return f.severityValue.Set(text)
}

// pairs is a repeatable KEY=VALUE flag.
type pairs struct{ value *map[string]string }

func (pairs) String() string { return "" }
func (pairs) Type() string   { return "KEY=VALUE" }

func (p pairs) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("expected KEY=VALUE")
	}
	if *p.value == nil {
		*p.value = map[string]string{}
	}
	(*p.value)[key] = value
	return nil
}

// regexps is a repeatable flag of regular expressions.
type regexps struct{ value *[]*regexp.Regexp }

func (regexps) String() string { return "" }
func (regexps) Type() string   { return "regexp" }

func (r regexps) Set(text string) error {
	pattern, err := regexp.Compile(text)
	if err != nil {
		return err
	}
	if pattern.MatchString("") {
		return errors.New("this matches the empty text: is it an unset variable, or a * in place of a +?")
	}
	if strings.Contains(text, "\b") {
		return errors.New("this holds a backspace. In YAML, " + yamlfile.BackslashHint)
	}
	*r.value = append(*r.value, pattern)
	return nil
}

// A moment is a time, or a span before now. Without a zone it is UTC, like the logs.
type moment struct {
	value *time.Time
	// endOfDay makes a bare date include its whole day.
	endOfDay bool
}

func (moment) String() string { return "" }
func (moment) Type() string   { return "time" }

func (m moment) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	today := time.Now().UTC()
	switch text {
	case "now":
		text = "0s"
	case "today":
		text = today.Format(time.DateOnly)
	case "yesterday":
		text = today.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	if span, ok := parseSpan(text); ok {
		*m.value = today.Add(-span)
		return nil
	}
	stamp := strings.Replace(strings.Replace(strings.ToUpper(text), " UTC", "Z", 1), " ", "T", 1)
	stamp = strings.ReplaceAll(strings.ReplaceAll(stamp, "/", "-"), " ", "")
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "Z0700"} {
			if t, err := time.Parse("2006-1-2"+clock+zone, stamp); err == nil {
				*m.value = t
				if clock == "" && m.endOfDay {
					*m.value = t.AddDate(0, 0, 1).Add(-time.Nanosecond)
				}
				return nil
			}
		}
	}
	return errors.New(`expected a time with the year first ("2026-03-01", "2026-03-01 10:00", ` +
		`"2026-03-01T10:00:00+01:00") or a span before now ("90m", "2h", "7d")`)
}

func parseSpan(text string) (time.Duration, bool) {
	text = strings.TrimSuffix(strings.TrimPrefix(text, "-"), " ago")
	if number, ok := strings.CutSuffix(text, "d"); ok {
		days, err := strconv.ParseUint(number, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err == nil
	}
	span, err := time.ParseDuration(text)
	return span, err == nil
}
