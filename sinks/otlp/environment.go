package otlp

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Requested reports whether the environment names an endpoint, and does not turn the export of logs off.
func Requested(getenv func(string) string) bool {
	env := environment{getenv, func(error) {}} // New warns
	_, endpoint := env.exporter("ENDPOINT")
	return endpoint != "" && env.exportsLogs()
}

// An environment reads the OTEL_* variables by the specification's rules: an empty variable counts as unset, and a word
// or a number that is not understood is ignored with a warning.
type environment struct {
	getenv func(string) string
	warn   func(error)
}

func (e environment) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

// exporterNames gives the variables of an exporter's option. The variable for logs wins over the variable for all
// signals.
func exporterNames(option string) []string {
	return []string{"OTEL_EXPORTER_OTLP_LOGS_" + option, "OTEL_EXPORTER_OTLP_" + option}
}

// exporter gives an exporter's option, and the variable that it comes from.
func (e environment) exporter(option string) (name, value string) {
	for _, name = range exporterNames(option) {
		if e.get(name) != "" {
			break
		}
	}
	return name, e.get(name)
}

// firstValid gives the value of the first of these variables that is valid, in lower case, or "".
func (e environment) firstValid(names []string, isValid func(string) bool, advice string) string {
	for _, name := range names {
		switch value := strings.ToLower(e.get(name)); {
		case value == "":
		case isValid(value):
			return value
		default:
			e.warn(fmt.Errorf("%s=%s is ignored: %s", name, e.get(name), advice))
		}
	}
	return ""
}

func oneOf(words ...string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, word) }
}

func (e environment) exportsLogs() bool {
	if e.firstValid([]string{"OTEL_SDK_DISABLED"}, oneOf("true", "false"), "use true or false") == "true" {
		return false
	}
	namesAny := func(list string, words ...string) bool {
		return slices.ContainsFunc(strings.Split(strings.ReplaceAll(list, " ", ""), ","), oneOf(words...))
	}
	isKnown := func(list string) bool { return namesAny(list, "otlp", "none", "console", "logging", "otlp/stdout") }
	exporters := e.firstValid([]string{"OTEL_LOGS_EXPORTER"}, isKnown, "use otlp or none")
	return exporters == "" || namesAny(exporters, "otlp")
}

// parsePairs reads "key=value,key=value". Its errors quote nothing, since a value may be a token.
func parsePairs(name, text string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, pair := range strings.Split(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, found := strings.Cut(pair, "=")
		key, keyErr := url.PathUnescape(strings.TrimSpace(key))
		value, valueErr := url.PathUnescape(strings.TrimSpace(value))
		if !found || key == "" || keyErr != nil || valueErr != nil {
			return nil, fmt.Errorf("%s: item %d is not key=value with a percent-encoded value", name, i+1)
		}
		pairs[key] = value
	}
	return pairs, nil
}
