package builtin

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeSpan    = regexp.MustCompile("`([^`\n]+)`")
	commandWord = regexp.MustCompile(`^[a-z][a-z-]*$`)
	variable    = regexp.MustCompile(`\b(?:SPACETIMEDB|STDB)_[A-Z0-9_]*[A-Z0-9]`)
	configFile  = regexp.MustCompile(`\b(config\.toml|cli\.toml|spacetime(\.\S+)?\.json)`)
	configKey   = regexp.MustCompile(`^\[*([a-z][a-z0-9_.-]*)\]*(?: = .*)?$`)
	fileName    = regexp.MustCompile(`\.(toml|json)$`)

	clapCommand = regexp.MustCompile(`(?:clap::|[^:\w])Command::new\("([\w-]+)"\)`)
	clapFlag    = regexp.MustCompile(`\.(?:long|alias|visible_alias)\("([\w-]+)"\)`)
	derivedFlag = regexp.MustCompile(`#\[(?:arg|clap)\(long\b.*\]\s*(?:pub\S* )?(?:r#)?([\w-]+):`)
	sharedFlag  = regexp.MustCompile(`common_args::(\w+)\(\)`)
	keyInSource = regexp.MustCompile(`"([a-z][\w-]*)"|(?m)^\s*(?:pub\S* )?([a-z]\w*): `)
)

// An upstream is what some SpacetimeDB checkouts define, taken together.
type upstream struct {
	commands  map[string]map[string]bool // "server add" to its flags; "" is spacetime itself
	keys      map[string]bool            // with - for _
	variables map[string]bool            // and the macros that look like them
}

func TestAdviceNamesWhatUpstreamHas(t *testing.T) {
	checkouts := filepath.SplitList(os.Getenv("SIDENOTE_UPSTREAM"))
	if len(checkouts) == 0 {
		t.Skip("set SIDENOTE_UPSTREAM to a path list of SpacetimeDB checkouts, best the newest of each major version")
	}
	u := upstream{map[string]map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, checkout := range checkouts {
		u.readCommands(t, checkout)
		u.readNames(t, checkout)
	}
	for advice, want := range map[string]string{
		"Run `spacetime repair`.":                      "spacetime repair",
		"Run `spacetime server purge <name>`.":         "spacetime server purge",
		"Run `spacetime logs <db> --delete-data`.":     "spacetime logs --delete-data",
		"Run `spacetime server list --url <url>`.":     "spacetime server list --url",
		"Set `idle-limit = 5` in `config.toml`.":       "idle-limit",
		"Add `[sockets]` to `config.toml`.":            "sockets",
		"Set `dev.launch` in `spacetime.json`.":        "dev.launch",
		"Start the node with `SPACETIMEDB_NO_CRASH=1`": "SPACETIMEDB_NO_CRASH",
	} {
		if got := u.missing(advice); !slices.Equal(got, []string{want}) {
			t.Errorf("the check itself is broken: in %q it misses %q, want %q", advice, got, want)
		}
	}
	for _, r := range load(t) {
		for _, advice := range append([]string{r.Documentation}, r.Solutions...) {
			for _, name := range u.missing(advice) {
				t.Errorf("%s: upstream has no %s: %s", r.Slug, name, advice)
			}
		}
	}
}

// missing lists what a cause or step names and upstream lacks. Where it names
// a config file, each code span that has the form of a key is taken for one.
func (u upstream) missing(advice string) (names []string) {
	for _, name := range variable.FindAllString(advice, -1) {
		if !u.variables[name] {
			names = append(names, name)
		}
	}
	for _, span := range submatches(codeSpan, advice) {
		if arguments, ok := strings.CutPrefix(span, "spacetime "); ok {
			names = append(names, u.missingInCommand(strings.Fields(arguments))...)
		} else if key := configKey.FindStringSubmatch(span); key != nil && configFile.MatchString(advice) &&
			!u.isKey(key[1]) {
			names = append(names, key[1])
		}
	}
	return names
}

func (u upstream) isKey(key string) bool {
	// What such a sentence may name besides keys.
	if fileName.MatchString(key) ||
		slices.Contains([]string{"sudo", "spacetimedb", "off", "error", "warn", "info", "debug", "trace"}, key) {
		return true
	}
	parts := strings.Split(strings.ReplaceAll(key, "_", "-"), ".")
	return !slices.ContainsFunc(parts, func(part string) bool { return !u.keys[part] })
}

func (u upstream) missingInCommand(words []string) (names []string) {
	command := ""
	for _, word := range words {
		flag, _, _ := strings.Cut(word, "=")
		if name, ok := strings.CutPrefix(flag, "--"); ok {
			if name != "" && name != "help" && !u.commands[command][name] {
				names = append(names, join("spacetime", command, flag))
			}
		} else if commandWord.MatchString(word) && u.hasSubcommands(command) {
			command = join(command, word)
			if u.commands[command] == nil {
				return append(names, join("spacetime", command))
			}
		}
	}
	return names
}

func (u upstream) hasSubcommands(command string) bool {
	for other := range u.commands {
		if command == "" || strings.HasPrefix(other, command+" ") {
			return true
		}
	}
	return false
}

func (u upstream) define(command string, flags []string) {
	if u.commands[command] == nil {
		u.commands[command] = map[string]bool{}
	}
	for _, flag := range flags {
		u.commands[command][flag] = true
	}
}

// readCommands reads clap's definitions. In a subcommand's file the first
// command is the subcommand, and later ones are its own.
func (u upstream) readCommands(t *testing.T, checkout string) {
	crates := filepath.Join(checkout, "crates")
	shared := map[string][]string{}
	for function := range strings.SplitSeq(source(t, filepath.Join(crates, "cli/src/common_args.rs")), "pub fn ") {
		name, body, _ := strings.Cut(function, "(")
		shared[name] = submatches(clapFlag, body)
	}
	u.define("", append(submatches(clapFlag, source(t, filepath.Join(crates, "cli/src/main.rs"))), "version"))
	u.define("help", nil) // clap adds it
	start := filepath.Join(crates, "standalone/src/subcommands/start.rs")
	for _, file := range append(glob(t, crates, "cli/src/subcommands/*.rs"), start) {
		text, parent := source(t, file), ""
		names, bodies := submatches(clapCommand, text), clapCommand.Split(text, -1)[1:]
		for i, name := range names {
			flags := submatches(clapFlag, bodies[i])
			for _, function := range submatches(sharedFlag, bodies[i]) {
				flags = append(flags, shared[function]...)
			}
			if u.define(join(parent, name), flags); i == 0 {
				parent = name
			}
		}
	}
	for _, file := range glob(t, crates, "update/src/cli/*.rs") {
		text := source(t, file)
		flags := submatches(derivedFlag, strings.ReplaceAll(text, "_", "-"))
		if strings.Contains(text, "ForceYes") {
			flags = append(flags, "yes")
		}
		u.define(join("version", strings.TrimSuffix(filepath.Base(file), ".rs")), flags)
	}
}

// readNames takes keys from the files that define configuration, and variables from all code.
func (u upstream) readNames(t *testing.T, checkout string) {
	code := regexp.MustCompile(`\.(rs|h|cs)$`)
	configures := regexp.MustCompile(
		`/(\w*config|subscribe|persistence|publish|generate|standalone/src/subcommands/start)\.rs$`)
	err := filepath.WalkDir(filepath.Join(checkout, "crates"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !code.MatchString(file) {
			return err
		}
		text := source(t, file)
		for _, name := range variable.FindAllString(text, -1) {
			u.variables[name] = true
		}
		if configures.MatchString(filepath.ToSlash(file)) {
			for _, key := range submatches(keyInSource, text) {
				u.keys[strings.ReplaceAll(key, "_", "-")] = true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// source reads a file up to its unit tests.
func source(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("SIDENOTE_UPSTREAM must name SpacetimeDB checkouts: %v", err)
	}
	code, _, _ := strings.Cut(string(text), "\nmod tests {")
	return code
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) == 0 {
		t.Fatalf("%s has no %s (%v)", dir, pattern, err)
	}
	return files
}

// submatches gives what the groups of each match hold, of which only one may take part.
func submatches(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}

func join(words ...string) string {
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
