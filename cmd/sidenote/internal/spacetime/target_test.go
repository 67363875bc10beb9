package spacetime

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/node"
	"sidenote/patterns"
	"sidenote/sinks"
	"sidenote/test/nodetest"
)

// inFolder writes files into a new folder, and makes its subfolder the current one.
func inFolder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	nodetest.WriteFile(t, filepath.Join(dir, "sub", "file"), "")
	for name, content := range files {
		nodetest.WriteFile(t, filepath.Join(dir, name), content)
	}
	t.Chdir(filepath.Join(dir, "sub"))
	return dir + string(filepath.Separator)
}

const servers = "default_server = 'dev'\r\n[[server_configs]]\r\nnickname = 'dev'\r\nhost = '127.0.0.1:1'\r\n" +
	"protocol = 'http'\r\n[[server_configs]]\nnickname = 'prod'\nhost = 'prod.example'\nprotocol = 'https'\n"

func TestTargets(t *testing.T) {
	one := map[string]string{
		"spacetime.json":       "// comment\n{database: 'shop', \"server\": \"prod\",}",
		"spacetime.local.json": `{"database": "shop-x1"}`,
		"spacetime.test.json":  `{"server": "dev"}`,
	}
	several := map[string]string{
		"spacetime.json": `{"server": "prod", "database": "hub",
			"children": [{"database": "eu-1"}, {"database": "eu-2"}]}`,
		"spacetime.local.json": `{"children": [{}, {"server": "dev"}]}`,
	}
	const (
		byDefault = "dev (http://127.0.0.1:1) < default_server in cli.toml"
		prod      = `prod (https://prod.example) < "server" in spacetime.json`
		local     = `shop-x1 < "database" in spacetime.local.json @ `
		typed     = " < the command line @ "
	)
	for _, c := range []struct {
		files      map[string]string
		args, want string
	}{
		{nil, "publish -y -b m.wasm --delete-data shop", "shop" + typed + byDefault},
		{nil, "call -ysprod shop buy -1", "shop" + typed + "prod (https://prod.example) < --server"},
		{nil, "logs -n 5 shop --server=http://me:secret@h:2/x", "shop" + typed + "http://h:2 < --server"},
		{nil, "sql -s typo shop q", "shop" + typed + "typo, which is not a server in cli.toml < --server"},
		{nil, "build", ""},
		{one, "call shop buy", local + prod},
		{one, "call --no-config shop buy", "shop" + typed + byDefault},
		{one, "logs", local + prod},
		{one, "logs other", "other" + typed + byDefault},
		{one, "publish other", "other" + typed + prod},
		{one, "publish --env test", local + `dev (http://127.0.0.1:1) < "server" in spacetime.test.json`},
		{several, "call eu-1 buy", "eu-1" + typed + prod},
		{several, "call other buy", ""},
		{several, "sql other q", "other" + typed + byDefault},
		{several, "publish eu-*", `eu-1 < "database" in spacetime.json @ ` + prod +
			`eu-2 < "database" in spacetime.json @ dev (http://127.0.0.1:1) < "server" in spacetime.local.json`},
		{map[string]string{"spacetime.json": "{"}, "logs", "spacetime.json is not valid JSON5"},
	} {
		t.Run(c.args, func(t *testing.T) {
			dir := inFolder(t, c.files)
			nodetest.WriteFile(t, dir+"cli.toml", servers)
			args := append([]string{"--config-path", dir + "cli.toml"}, strings.Fields(c.args)...)
			targets, err := Parse(args).targets()
			got := ""
			if err != nil {
				got, _, _ = strings.Cut(err.Error(), ": ")
			}
			for _, target := range targets {
				database, server := target.Database, target.Server
				got += database.Value + " < " + database.Source + " @ " + server.Value + " < " + server.Source
			}
			if got := strings.ReplaceAll(got, dir, ""); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestWithoutAConfigTheServerIsMaincloud(t *testing.T) {
	targets, err := Parse([]string{"--root-dir", inFolder(t, nil), "list"}).targets()
	if err != nil || targets[0].Server.Value != "maincloud (https://maincloud.spacetimedb.com)" ||
		targets[0].isLocal() || !strings.HasPrefix(targets[0].Server.Source, "the built-in default") {
		t.Error(targets, err)
	}
}

func TestIdentity(t *testing.T) {
	// A 2.8.3 node gave this identity to these claims.
	const identity = "c200128a79b96ddfcec28140c13f621f9c7d4cf6dd31c5277519df245d9e5d87"
	const claims = `{"iss":"localhost","sub":"64824fe8-3edf-4d21-bae2-e7574b3734ea"}`
	payload := base64.RawURLEncoding.EncodeToString([]byte(claims))
	for token, want := range map[string]string{
		"header." + payload + ".signature": identity + ", issued by localhost",
		"garbage":                          "unknown: the saved token is not a valid one",
		"":                                 "none: not logged in",
	} {
		if got := (&config{Token: token}).identity().Value; got != want {
			t.Errorf("%q: got %s", token, got)
		}
	}
	dir := inFolder(t, map[string]string{"cli.toml": "spacetimedb_token = SECRET"})
	if _, err := readConfig(dir + "cli.toml"); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a broken config gives %v", err)
	}
}

func TestNoteShowsOnlyThisCallsPanic(t *testing.T) {
	root := inFolder(t, map[string]string{"config/cli.toml": servers})
	database := nodetest.NewAt(t, root+"data").Publish("sidenote-test-shop")
	started, log := time.Now(), ""
	for _, entry := range []struct {
		after             time.Duration
		function, message string
	}{{-time.Second, "sell", "an old one"}, {0, "buy_item", "the till is empty"}, {0, "tick", "another's"}} {
		log += fmt.Sprintf(`{"level":"Panic","ts":%d,"filename":"src/lib.rs","line_number":7,`+
			`"function":%q,"message":%q}`+"\n",
			started.Add(entry.after).UnixMicro(), entry.function, entry.message)
	}
	path, _ := node.DailyLog(database.Path.ModuleLogs(), started)
	nodetest.WriteFile(t, path, log)
	catalog, _ := patterns.NewCatalog(nil)
	for args, want := range map[string]string{
		"buyItem":          "the till is empty",
		"sell":             "panic: none found",
		"buy_item -s prod": "identity: none",
	} {
		command := Parse(append([]string{"--root-dir", root, "call", database.Name}, strings.Fields(args)...))
		failure := Failure{command, started, "Error: The instance encountered a fatal error.\n"}
		note, err := failure.Note(t.Context(), ask.Asker{Catalog: catalog}, sinks.Terminal{})
		if err != nil || !strings.Contains(note, want) ||
			strings.Contains(note, "src/lib.rs:7") != (args == "buyItem") {
			t.Errorf("%s: %v\n%s", args, err, note)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("--root-dir x call -ys=a -- b")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		if c := Parse(args); len(c.args)+len(c.flags) > len(args) {
			t.Errorf("%q gives %+v", line, c)
		}
	})
}
