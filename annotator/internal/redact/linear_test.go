//go:build !race

package redact

import (
	"strings"
	"testing"

	"sidenote/annotator/internal/dialect"
)

// The race detector has nothing to find here, and makes this twenty times slower.
// With a search that started again at each piece, these would take minutes each, and the test would time out.
func TestRepeatedOpeningsTakeLinearTime(t *testing.T) {
	for _, piece := range []string{
		"key=", "key/", "a://", "a://b:c/", "/aB1cD2", `a token:"no b `, "token: ", "<token>", "-----BEGIN A-----",
		"a.", "a:",
		"cookie:a", "%41", "token ", `\`, "(token,", "Authorization: a ", "password=,", "secret=None;", "PWD=/a/",
		"Authentication failed for identity `", "key:(", "token:[", "tokens: {", `key:"`, "key:<",
		",pwd=x ", "{pwd=x ", "[pwd,",
		"pwd value ", "keys: A {", "key:'a' +\n", "hook/", "://a:b@", "Cookie: a=\"b", "Authorization: a b=\"c",
		"-----BEGIN A KEY-----", "$2b$", "a password: Err(", dialect.CutMark,
		"keys:\n- a\n", "\n- keys:", "password ", "wrong password for ", `"password`,
	} {
		text := strings.Repeat(piece, 1<<19/len(piece))
		if got := Text(text+"\npassword=madeup", nil); strings.Contains(got, "madeup") {
			t.Errorf("a secret after many %q stays", piece)
		}
	}
}
