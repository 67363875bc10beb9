//go:build linux && cgo

package compat

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z-]+)  `)
	wrappedLine   = regexp.MustCompile(`\n {8,}`)
	flagInHelp    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)(?: (\S+))?  .*?(?:\(default ([^)]+)\))?$`)
)

// flagsIn lists a command's flags with their short forms, choices and defaults.
func flagsIn(command, help string) []string {
	facts := []string{command}
	for _, found := range flagInHelp.FindAllStringSubmatch(wrappedLine.ReplaceAllString(help, " "), -1) {
		short, flag, value, byDefault := found[1], command+" "+found[2], found[3], found[4]
		if value == "" {
			facts = append(facts, flag)
		} else {
			facts = append(facts, flag+" VALUE")
		}
		if short != "" {
			facts = append(facts, flag+" is also "+short)
		}
		if byDefault != "" {
			facts = append(facts, flag+" defaults to "+byDefault)
		}
		if strings.Contains(value, "|") {
			for choice := range strings.SplitSeq(value, "|") {
				facts = append(facts, flag+" takes "+choice)
			}
		}
	}
	return facts
}

// flagsOf lists the flags of a command and of all below it.
func (m machine) flagsOf(command ...string) []string {
	help := m.run(append(slices.Clone(command), "--help")...)
	facts := flagsIn(strings.TrimSpace("sidenote "+strings.Join(command, " ")), help)
	_, children, _ := strings.Cut(help, "Usage:")
	for _, child := range commandInHelp.FindAllStringSubmatch(children, -1) {
		facts = append(facts, m.flagsOf(append(slices.Clone(command), child[1])...)...)
	}
	return facts
}

func TestCommandsAndFlags(t *testing.T) {
	m := newMachine(t)
	extract := exec.Command("go", "run", "sidenote/cmd/sidenote-extract", "--help")
	extract.Stderr = os.Stderr
	help, err := extract.Output()
	must(t, err)
	today := append(m.flagsOf(), flagsIn("sidenote-extract", string(help))...)
	// The release's help gave --engine a default, though it chose the engine by the input's size, as its manual said.
	promised := slices.DeleteFunc(releasedList(t, "flags.txt", today), func(fact string) bool {
		return strings.HasSuffix(fact, "--engine defaults to hyperscan")
	})
	requireKept(t, promised, today)
}

// Nearly every flag is a key of the config. One without a value changes nothing, but must be known.
func TestConfigKeys(t *testing.T) {
	m := newMachine(t)
	var keys []string
	flags := read(t, "testdata/released/flags.txt")
	for _, found := range regexp.MustCompile(`(?m)^sidenote .*--([a-z-]+)`).FindAllStringSubmatch(flags, -1) {
		if !slices.Contains([]string{"config", "help", "version"}, found[1]) &&
			!strings.Contains(found[0], "completion") {
			keys = append(keys, found[1]+":\n")
		}
	}
	if len(keys) == 0 {
		t.Fatal("found no keys")
	}
	m.write("keys.yaml", strings.Join(sortedSet(keys), ""))
	m.run("replay", "--config", "keys.yaml", "stderr.log")
}
