package spacetime

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"slices"

	"sidenote/internal/text"
)

// A choice is a setting's value, and the flag, file or default that chose it.
type choice struct{ Value, Source string }

func (c choice) String() string {
	if c.Value == "" {
		return ""
	}
	return text.OneLine(c.Value + "; from " + c.Source)
}

// A target is what a command addressed.
type target struct {
	// Database is empty for a command that takes none.
	Server, Database, Identity choice
	// URL is the server's, or nil if it is not known.
	URL *url.URL
	// anonymous and module are the project's settings, and rest the arguments that follow the database's name.
	anonymous choice
	module    string
	rest      []string
}

const commandLine = "the command line"

// targets gives one target for each database that the command addressed, and none if it asks no server.
func (c Command) targets() ([]target, error) {
	targets, err := c.databases()
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	config, err := readConfig(c.configPath())
	if err != nil {
		return nil, err
	}
	for i := range targets {
		t := &targets[i]
		if c.has("server") {
			t.Server = choice{c.flags["server"], "--server"}
		}
		t.Server, t.URL = config.server(t.Server)
		t.Identity = config.identity()
		if c.has("anonymous") {
			t.Identity = choice{"a new, anonymous identity", "--anonymous"}
		} else if t.anonymous.Value == "true" && c.Name == "publish" {
			t.Identity = choice{"a new, anonymous identity", t.anonymous.Source}
		}
	}
	return targets, nil
}

// databases gives the targets, with only what the project and the database's name say of them.
func (c Command) databases() ([]target, error) {
	switch name := os.Getenv("SPACETIMEDB_DB_NAME"); c.Name {
	case "list":
		return []target{{}}, nil
	case "mcp", "rename":
		if c.Name == "mcp" && len(c.args) == 0 && name != "" {
			return []target{{Database: choice{name, "SPACETIMEDB_DB_NAME"}}}, nil
		}
		return []target{c.typed()}, nil
	case "publish", "dev":
		project, err := c.project()
		return c.published(project), err
	case "call", "describe", "subscribe", "sql", "logs", "delete", "lock", "unlock":
		project, err := c.project()
		return c.addressed(project), err
	}
	return nil, nil
}

func (c Command) project() ([]target, error) {
	switch {
	case c.has("no-config"):
		return nil, nil
	case c.Name == "dev":
		return readProject(c.flags["project-path"], cmp.Or(c.flags["env"], "dev"))
	}
	project, err := readProject(".", c.flags["env"])
	if project == nil && err == nil && c.has("module-path") {
		return readProject(c.flags["module-path"], c.flags["env"])
	}
	return project, err
}

// typed takes the database from the command line alone.
func (c Command) typed() target {
	name, rest := c.flags["database"], c.args
	if name == "" && len(rest) > 0 {
		name, rest = rest[0], rest[1:]
	}
	return target{Database: choice{name, commandLine}, rest: rest}
}

// published selects the project's databases that fit the name or glob typed. If the project has only one database, its
// settings apply to any name.
func (c Command) published(project []target) []target {
	name := c.typed().Database
	switch {
	case len(project) == 0:
		return []target{c.typed()}
	case name.Value == "":
		return project
	case len(project) == 1:
		project[0].Database = name
		return project
	}
	return slices.DeleteFunc(project, func(t target) bool {
		fits, _ := path.Match(name.Value, t.Database.Value)
		return !fits
	})
}

// addressed selects the database of a command that takes one. Where its name is optional and other
// arguments follow, a project's only database is used whatever was typed.
func (c Command) addressed(project []target) []target {
	var named []target
	seen := map[string]bool{"": true}
	for _, t := range project {
		switch name := t.Database.Value; {
		case seen[name]:
		case len(c.args) > 0 && c.args[0] == name:
			t.Database.Source, t.rest = commandLine, c.args[1:]
			return []target{t}
		default:
			t.rest = c.args
			named, seen[name] = append(named, t), true
		}
	}
	takesMore := slices.Contains([]string{"call", "describe", "subscribe", "sql"}, c.Name) && !c.has("interactive")
	switch {
	case len(named) == 1 && (takesMore || len(c.args) == 0):
		return named
	case len(named) > 1 && (len(c.args) == 0 || takesMore && (c.Name != "sql" || len(c.args) == 1)):
		return nil // the command refuses to choose, and says so
	default:
		return []target{c.typed()}
	}
}
