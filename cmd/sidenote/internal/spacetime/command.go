// Package spacetime works out what a `spacetime` command line did that its user cannot see: which server, database and
// identity it used, and what chose each. It follows the rules of release 2.8.3, and only reads files.
package spacetime

import (
	"slices"
	"strings"
)

// A Command is a parsed command line.
type Command struct {
	// Name is the subcommand, such as "publish".
	Name string
	// args are the arguments after Name that are not flags.
	args []string
	// flags has each flag by its long name. A flag without a value has "".
	flags map[string]string
	// DataDirs are further data directories in which to look for the command's database.
	DataDirs []string
}

// valueFlags take the next argument as their value. `--yes` and `--delete-data` take a value only after "=".
var valueFlags = strings.Fields(`root-dir config-path server database env module-path project-path bin-path js-path
	build-options build-opts num-replicas parent organization org dotnet-version confirmed format num-lines level
	num-updates timeout to module-bindings-path client-lang template run token auth-host server-issued-login`)

var shortFlags = map[byte]string{
	's': "server", 'p': "module-path", 'b': "bin-path", 'j': "js-path", 'n': "num-lines", 'l': "level", 't': "timeout",
}

// Parse reads the arguments that follow the program's name.
func Parse(args []string) Command {
	c := Command{flags: map[string]string{}}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := cutFlag(args[i])
		switch {
		case args[i] == "--":
			c.args = append(c.args, args[i+1:]...)
			return c
		case name != "":
			if !hasValue && slices.Contains(valueFlags, name) && i+1 < len(args) {
				i++
				value = args[i]
			}
			c.flags[name] = value
		case c.Name == "":
			c.Name = args[i]
		default:
			c.args = append(c.args, args[i])
		}
	}
	return c
}

// cutFlag reads "--name", "--name=value" and short flags, which may be run together as in "-yslocal".
func cutFlag(arg string) (name, value string, hasValue bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		return strings.Cut(long, "=")
	}
	if len(arg) < 2 || arg[0] != '-' {
		return "", "", false
	}
	for i := 1; i < len(arg) && arg[i] != '='; i++ {
		if name, ok := shortFlags[arg[i]]; ok {
			return name, strings.TrimPrefix(arg[i+1:], "="), i+1 < len(arg)
		}
	}
	return arg, "", false
}

func (c Command) has(flag string) bool {
	_, given := c.flags[flag]
	return given
}

// printsData reports whether its output may hold a module's logs or rows, which are not its own errors.
func (c Command) printsData() bool {
	return slices.Contains([]string{"logs", "sql", "subscribe", "dev"}, c.Name)
}
