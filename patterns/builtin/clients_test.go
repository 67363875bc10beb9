package builtin

import (
	"strings"
	"testing"

	"sidenote/patterns"
)

// A host, a port or a type in the text often tells the causes of one message apart.
func TestValuesInClientErrorsChooseTheFirstStep(t *testing.T) {
	catalog, problems := patterns.NewCatalog(load(t))
	index, err := catalog.Compile(patterns.DefaultEngine())
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	const fromMaincloud = " for url (https://maincloud.spacetimedb.com/v1/database/arena/sql)"
	for _, c := range []struct{ text, fault, step string }{
		{"Error: `arena` not found\n\nCaused by:\n    HTTP status client error (404 Not Found)" + fromMaincloud,
			"database-not-found", "your own node, add `--server local`"},
		{"Error: No such reducer OR procedure `jump` for database `arena` resolving to identity `c200`.\n\n" +
			"Caused by:\n    HTTP status client error (404 Not Found)" + fromMaincloud,
			"reducer-not-found", "--no-config"},
		{"Error: Invalid token: InvalidSignature\n\nCaused by:\n    HTTP status client error (401 Unauthorized)" +
			fromMaincloud, "token-invalid", "--server local"},
		{"Error: Pre-publish check failed with status 401 Unauthorized: Invalid token: InvalidSignature",
			"token-invalid", "spacetime logout"},
		{"Error: failed to find database `arena-x7k2p`.", "database-not-found", "spacetime.local.json"},
		{"error: unexpected argument 'Games/arena' found\n\nUsage: build [OPTIONS]",
			"build-arguments-invalid", "without spaces"},
		{"WebSocket connection to 'wss://localhost:3000/v1/database/arena/subscribe' failed:",
			"tls-to-plain-port", "ws://"},
		{"WebSocket connection to 'ws://localhost:3000/v1/database/arena/subscribe' failed:",
			"websocket-connect-failed", "spacetime server ping"},
		{"POST http://10.1.2.3:3000/v1/identity/websocket-token 401 (Unauthorized)", "token-invalid", "saved token"},
		{"System.ArgumentException: IPv4 address 0.0.0.0 and IPv6 address ::0 are unspecified addresses " +
			"that cannot be used as a target address.", "connect-to-listen-address", "127.0.0.1"},
		{"The literal expression `7` cannot be parsed as type `(some: U8 | none: ())`",
			"sql-optional-not-comparable", "plain"},
		{"The literal expression `700` cannot be parsed as type `U8`", "sql-literal-invalid", "range"},
	} {
		matches := index.NewMatcher().MatchText(c.text, patterns.Context{})
		if len(matches) == 0 {
			t.Errorf("no record for %q", c.text)
			continue
		}
		if r := matches[0].Record; r.Fault != c.fault || !strings.Contains(r.Solutions[0], c.step) {
			t.Errorf("%q gives %s: %s\nwant %s with %q", c.text, r.Fault, r.Solutions[0], c.fault, c.step)
		}
	}
}
