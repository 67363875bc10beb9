//go:build linux && cgo

package compat

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sidenote/annotator"
	"sidenote/sinks/report"
)

// leaves lists the values in JSON lines, each as `.path[].to: ` and what describe says of it.
func leaves(t *testing.T, text string, describe func(any) string) (found []string) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				walk(path+"."+key, child)
			}
		case []any:
			found = append(found, path+": a list") // even an empty one is promised
			for _, child := range value {
				walk(path+"[]", child)
			}
		default:
			found = append(found, path+": "+describe(value))
		}
	}
	for _, line := range lines(text) {
		var value any
		must(t, json.Unmarshal([]byte(line), &value))
		walk("", value)
	}
	return found
}

// fieldsOf lists fields with their types, and valuesOf with their values.
func fieldsOf(t *testing.T, text string) []string {
	return leaves(t, text, func(value any) string { return fmt.Sprintf("%T", value) })
}

func valuesOf(t *testing.T, text string) []string {
	return leaves(t, text, func(value any) string { return fmt.Sprint(value) })
}

// requireOpensWhole reads JSON lines into a Go type, and checks that writing them again loses no field.
func requireOpensWhole[T any](t *testing.T, text string) {
	t.Helper()
	var again []string
	for _, line := range lines(text) {
		var value T
		must(t, json.Unmarshal([]byte(line), &value))
		written, err := json.Marshal(&value)
		must(t, err)
		again = append(again, string(written))
	}
	requireKept(t, fieldsOf(t, text), fieldsOf(t, strings.Join(again, "\n")))
}

const identity = "c20058ecb87398f4b106b8e4c0892022d56966db52a2022ca9b8b61f428b3241"

var commonFlags = []string{"--format", "json", "--label", "zone=a", "--database-name", identity + "=arena"}

func TestEventFields(t *testing.T) {
	m := newMachine(t)
	m.importJournal("journal.export")
	today := m.run(slices.Concat([]string{"replay", "--journal-dir", "journal", "data", "stderr.log"}, commonFlags)...)
	release := released(t, "events.jsonl", func() string { return today })
	requireKept(t, fieldsOf(t, release), fieldsOf(t, today))
	requireOpensWhole[annotator.Event](t, release)

	m.write("events.jsonl", release)
	summed := m.run("report", "--format", "json", "events.jsonl")
	requireKept(t, []string{".problems[].slug: disk-full", ".problems[].slug: tableid-table-id-does-not-exist"},
		valuesOf(t, summed))
}

func TestReportFields(t *testing.T) {
	m := newMachine(t)
	today := m.run(slices.Concat([]string{"report", "--since", "2025-01-01", "data", "stderr.log"}, commonFlags)...)
	release := released(t, "report.json", func() string { return today })
	requireKept(t, fieldsOf(t, release), fieldsOf(t, today))
	requireOpensWhole[report.Report](t, release)
}

func TestExportedRecordsOpenWhole(t *testing.T) {
	m := newMachine(t)
	release := released(t, "records.jsonl", func() string {
		return m.run("catalog", "export", "--no-builtin", "--catalog", "records.yaml")
	})
	m.write("exported.jsonl", release)
	for _, file := range []string{"records.yaml", "exported.jsonl"} {
		requireKept(t, valuesOf(t, release), valuesOf(t, m.run("catalog", "export", "--no-builtin", "--catalog", file)))
	}
}

func TestDraftOpensWhole(t *testing.T) {
	m := newMachine(t)
	release := released(t, "draft.yaml", func() string {
		m.run("report", "--no-builtin", "--draft", "draft.yaml", "unknown.log")
		return m.read("draft.yaml")
	})
	m.write("draft.yaml", release)
	m.run("report", "--no-builtin", "--draft", "draft.yaml", "unknown.log")
	if m.read("draft.yaml") != release {
		t.Errorf("errors that have a draft got another:\n%s", m.read("draft.yaml"))
	}

	m.write("draft.yaml", strings.ReplaceAll(release, `- ""`, `- "Ask the smith."`))
	events := m.run("replay", "--no-builtin", "--catalog", "draft.yaml", "unknown.log")
	if strings.Count(events, `"fix":"Ask the smith."`) != len(lines(m.read("unknown.log"))) {
		t.Errorf("not every error gets the fix that was filled in:\n%s", events)
	}
}
