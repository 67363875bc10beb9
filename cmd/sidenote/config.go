package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// configVersion is the format of the config that this release reads.
const configVersion = "1"

// applyConfig sets the flags that the command line left alone. The config's keys
// are the flags' names; those of other commands are allowed, so that one file serves all.
func applyConfig(cmd *cobra.Command) error {
	path, err := cmd.Flags().GetString("config")
	if err != nil || path == "" {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("config: %w", err)
	}
	var root, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	if err := documents.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return usagef("%s: %w\nIn YAML, indent with spaces, not tabs, "+
			"and quote a value that starts with one of * ` @ %% & !", path, err)
	}
	err = documents.Decode(&second)
	if !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return usagef("%s: a config is one YAML document: remove the `---` between its parts", path)
	}
	settings := root.Content[0]
	if settings.Kind != yaml.MappingNode && settings.Tag != "!!null" {
		return usagef("%s:%d: expected lines of `key: value`", path, settings.Line)
	}
	known, seen := flagNames(cmd.Root()), map[string]bool{}
	for pair := range slices.Chunk(settings.Content, 2) {
		var err error
		key, value := pair[0], pair[1]
		name := strings.ReplaceAll(strings.ToLower(key.Value), "_", "-")
		switch flag := cmd.Flags().Lookup(name); {
		case seen[name]:
			err = errors.New("given twice")
		case name == "version" && value.Value != configVersion:
			err = fmt.Errorf("this sidenote reads version %s of the config", configVersion)
		case name == "version":
		case !known[name]:
			err = errors.New("unknown key" + didYouMean(name, slices.Collect(maps.Keys(known))))
		case flag != nil && !flag.Changed:
			err = setFlag(flag, value)
		}
		if err != nil {
			return usagef("%s:%d: %s: %w", path, key.Line, key.Value, err)
		}
		seen[name] = true
	}
	return nil
}

func flagNames(cmd *cobra.Command) map[string]bool {
	names := map[string]bool{}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { names[flag.Name] = true })
	delete(names, "config")
	delete(names, "help")
	for _, child := range cmd.Commands() {
		maps.Copy(names, flagNames(child))
	}
	return names
}

func setFlag(flag *pflag.Flag, value *yaml.Node) error {
	_, takesList := flag.Value.(pflag.SliceValue)
	_, takesPairs := flag.Value.(pairs)
	_, takesRegexps := flag.Value.(regexps)
	var texts []string
	switch {
	case value.Tag == "!!null":
	case flag.Value.Type() == "bool":
		var on bool // YAML also knows yes, no, on and off
		if value.Decode(&on) != nil {
			return errors.New("expected true or false")
		}
		texts = []string{fmt.Sprint(on)}
	case value.Kind == yaml.ScalarNode:
		texts = []string{value.Value}
	case value.Kind == yaml.SequenceNode && (takesList || takesPairs || takesRegexps):
		if value.Decode(&texts) != nil {
			return errors.New("expected a list of plain values")
		}
	case value.Kind == yaml.MappingNode && takesPairs:
		for pair := range slices.Chunk(value.Content, 2) {
			if pair[1].Kind != yaml.ScalarNode {
				return fmt.Errorf("%s: expected a single value", pair[0].Value)
			}
			texts = append(texts, pair[0].Value+"="+pair[1].Value)
		}
	default:
		return errors.New("expected a single value")
	}
	for _, text := range texts {
		if err := flag.Value.Set(text); err != nil {
			return err
		}
	}
	return nil
}

// didYouMean names the candidate that a misspelt word is closest to, if any is close.
func didYouMean(word string, candidates []string) string {
	distance := func(candidate string) int { return levenshtein.ComputeDistance(word, candidate) }
	closest := slices.MinFunc(candidates, func(a, b string) int {
		return cmp.Or(distance(a)-distance(b), strings.Compare(a, b))
	})
	if distance(closest) > max(2, len(word)/3) {
		return ""
	}
	return `; did you mean "` + closest + `"?`
}
