package spacetime

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"slices"
)

// A choice is a setting's value, and the flag, file or default that chose it.
type choice struct{ Value, Source string }

// A target is what a command addressed.
type target struct {
	// Database is empty for a command that takes none.
	Server, Database, Identity choice
	// URL is the server's, or nil if it is not known.
	URL *url.URL
	// Function is the reducer or procedure of a call.
	Function string
}

// A selection is a database's settings, and the arguments that follow its name.
type selection struct {
	settings map[string]choice
	rest     []string
}

// targets gives one target for each database that the command addressed, and none if it asks no server.
func (c Command) targets() (targets []target, _ error) {
	selections, err := c.selections()
	if err != nil || len(selections) == 0 {
		return nil, err
	}
	config, err := readConfig(c.configPath())
	if err != nil {
		return nil, err
	}
	for _, s := range selections {
		t := target{Database: s.settings["database"], Identity: config.identity()}
		server := s.settings["server"]
		if c.has("server") {
			server = choice{c.flags["server"], "--server"}
		}
		t.Server, t.URL = config.server(server)
		anonymous := cmp.Or(s.settings["anon_identity"], s.settings["anon-identity"])
		if c.has("anonymous") {
			t.Identity = choice{"a new, anonymous one", "--anonymous"}
		} else if anonymous.Value == "true" && c.Name == "publish" {
			t.Identity = choice{"a new, anonymous one", anonymous.Source}
		}
		if c.Name == "call" && len(s.rest) > 0 {
			t.Function = s.rest[0]
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func (c Command) selections() ([]selection, error) {
	var choose func(project []map[string]choice) []selection
	switch c.Name {
	case "list":
		return []selection{{}}, nil
	case "mcp":
		if name := os.Getenv("SPACETIMEDB_DB_NAME"); len(c.args) == 0 && name != "" {
			return []selection{{settings: map[string]choice{"database": {name, "SPACETIMEDB_DB_NAME"}}}}, nil
		}
		return c.typed(), nil
	case "rename":
		return c.typed(), nil
	case "publish", "dev":
		choose = c.published
	case "call", "describe", "subscribe", "sql", "logs", "delete", "lock", "unlock":
		choose = c.addressed
	default:
		return nil, nil
	}
	project, err := c.project()
	return choose(project), err
}

func (c Command) project() ([]map[string]choice, error) {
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
func (c Command) typed() []selection {
	name, rest := c.flags["database"], c.args
	if name == "" && len(rest) > 0 {
		name, rest = rest[0], rest[1:]
	}
	return []selection{{map[string]choice{"database": {name, "the command line"}}, rest}}
}

// published selects the project's databases that fit the name or glob typed. If the project has only one database, its
// settings apply to any name.
func (c Command) published(project []map[string]choice) (selected []selection) {
	typed := c.typed()
	name := typed[0].settings["database"]
	for _, settings := range project {
		if fits, _ := path.Match(name.Value, settings["database"].Value); fits || name.Value == "" {
			selected = append(selected, selection{settings: settings})
		}
	}
	switch {
	case len(project) == 0:
		return typed
	case len(project) == 1 && name.Value != "":
		project[0]["database"] = name
		return []selection{{settings: project[0]}}
	default:
		return selected
	}
}

// addressed selects the database of a command that takes one. Where its name is optional and other
// arguments follow, a project's only database is used whatever was typed.
func (c Command) addressed(project []map[string]choice) []selection {
	var named []map[string]choice
	seen := map[string]bool{"": true}
	for _, settings := range project {
		switch name := settings["database"].Value; {
		case seen[name]:
		case len(c.args) > 0 && c.args[0] == name:
			settings["database"] = choice{name, "the command line"}
			return []selection{{settings, c.args[1:]}}
		default:
			named, seen[name] = append(named, settings), true
		}
	}
	takesMore := slices.Contains([]string{"call", "describe", "subscribe", "sql"}, c.Name) && !c.has("interactive")
	switch {
	case len(named) == 1 && (takesMore || len(c.args) == 0):
		return []selection{{named[0], c.args}}
	case len(named) > 1 && (len(c.args) == 0 || takesMore && (c.Name != "sql" || len(c.args) == 1)):
		return nil // the command refuses to choose, and says so
	default:
		return c.typed()
	}
}
