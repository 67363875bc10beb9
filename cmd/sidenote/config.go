package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"sidenote/internal/statefile/bounded"
	"sidenote/internal/yamlfile"
)

// configVersion is the format of the config that this release reads.
const configVersion = "1"

const maxConfig bounded.Limit = 2 << 20

// applyConfig sets the flags that the command line left alone. The config's keys
// are the flags' names; those of other commands are allowed, so that one file serves all.
func applyConfig(cmd *cobra.Command) error {
	path, err := cmd.Flags().GetString("config")
	if err != nil || path == "" {
		return err
	}
	settings, err := readConfig(path)
	if err := cmp.Or(err, checkKeys(cmd.Root(), settings)); err != nil {
		return err
	}
	_, err = apply(settings, cmd.Flags(), flagNames(cmd.Root()))
	return err
}

// A setting is a key of a config, with its value. Its name is that of the flag.
type setting struct {
	path, name string
	key, value *yaml.Node
}

func (s setting) wrap(err error) error {
	return usagef("%s:%d: %s: %w", s.path, s.key.Line, s.key.Value, err)
}

// apply sets the flags of these names that the command line left alone, and gives their values as they would be typed.
// It always adds to --redact: one more pattern on the command line must not let the config's secrets out.
func apply(settings []setting, flags *pflag.FlagSet, names []string) (map[string][]string, error) {
	values := map[string][]string{}
	for _, s := range settings {
		flag := flags.Lookup(s.name)
		if flag != nil && slices.Contains(names, s.name) && (!flag.Changed || s.name == "redact") {
			texts, err := textsFor(flag, s.value)
			if err := cmp.Or(err, setFlag(flag, texts)); err != nil {
				return nil, s.wrap(err)
			}
			values[s.name] = texts
		}
	}
	return values, nil
}

func readConfig(path string) (settings []setting, _ error) {
	data, err := bounded.ReadFile(path, maxConfig)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	documents, err := yamlfile.Parse(path, data)
	documents = slices.DeleteFunc(documents, func(document *yaml.Node) bool { return document.Tag == "!!null" })
	switch {
	case err != nil:
		return nil, usageError{err}
	case len(documents) == 0:
		return nil, nil
	case len(documents) > 1:
		return nil, usagef("%s: a config is one YAML document: remove the `---` between its parts", path)
	case documents[0].Kind != yaml.MappingNode:
		return nil, usagef("%s:%d: expected lines of `key: value`", path, documents[0].Line)
	}
	for pair := range slices.Chunk(documents[0].Content, 2) {
		name := strings.ReplaceAll(strings.ToLower(pair[0].Value), "_", "-")
		settings = append(settings, setting{path, name, pair[0], pair[1]})
	}
	return settings, nil
}

// checkKeys checks the keys against the flags of all commands.
func checkKeys(root *cobra.Command, settings []setting) error {
	known, seen := flagNames(root), map[string]bool{}
	for _, s := range settings {
		switch {
		case seen[s.name]:
			return s.wrap(errors.New("given twice"))
		case s.name == "version" && s.value.Value != configVersion:
			return s.wrap(fmt.Errorf("this sidenote reads version %s of the config", configVersion))
		case s.name != "version" && !slices.Contains(known, s.name):
			return s.wrap(errors.New("unknown key" + didYouMean(s.name, known)))
		}
		seen[s.name] = true
	}
	return nil
}

// flagNames gives the keys that a config may have.
func flagNames(cmd *cobra.Command) (names []string) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, child := range cmd.Commands() {
		names = append(names, flagNames(child)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "config" || name == "help" })
}

func textsFor(flag *pflag.Flag, value *yaml.Node) (texts []string, _ error) {
	_, takesList := flag.Value.(pflag.SliceValue)
	_, takesPairs := flag.Value.(pairs)
	_, takesRegexps := flag.Value.(regexps)
	switch {
	case value.Tag == "!!null":
	case flag.Value.Type() == "bool":
		var on bool // YAML also knows yes, no, on and off
		if value.Kind != yaml.ScalarNode || value.Decode(&on) != nil {
			return nil, errors.New("expected true or false")
		}
		texts = []string{fmt.Sprint(on)}
	case value.Kind == yaml.ScalarNode:
		texts = []string{value.Value}
	case value.Kind == yaml.SequenceNode && (takesList || takesPairs || takesRegexps):
		isNested := func(item *yaml.Node) bool { return item.Content != nil }
		if slices.ContainsFunc(value.Content, isNested) || value.Decode(&texts) != nil {
			return nil, errors.New("expected a list of plain values")
		}
	case value.Kind == yaml.MappingNode && takesPairs:
		for pair := range slices.Chunk(value.Content, 2) {
			if pair[1].Kind != yaml.ScalarNode {
				return nil, fmt.Errorf("%s: expected a single value", pair[0].Value)
			}
			texts = append(texts, pair[0].Value+"="+pair[1].Value)
		}
	default:
		return nil, errors.New("expected a single value")
	}
	return texts, nil
}

func setFlag(flag *pflag.Flag, texts []string) error {
	for _, text := range texts {
		if err := flag.Value.Set(text); err != nil {
			return err
		}
	}
	return nil
}

// didYouMean names the candidate that a misspelt word is closest to, if any is close.
func didYouMean(word string, candidates []string) string {
	closest, least := "", max(2, len(word)/3)+1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(word, candidate); distance < least {
			closest, least = candidate, distance
		}
	}
	if closest == "" {
		return ""
	}
	return `; did you mean "` + closest + `"?`
}
