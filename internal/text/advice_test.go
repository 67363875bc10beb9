package text

import (
	"os/exec"
	"testing"
)

func TestAReplicasPathIsOneWordOfACommand(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs a POSIX shell")
	}
	for _, path := range []string{"/stdb/replicas/1", `/Ann's "new" data/replicas/1`, "/$HOME; *\\/\x1b\n/replicas/1"} {
		command := WithReplica("printf '[%s]' replicas/<id>/clog <data dir>/replicas/<id>", path)
		out, err := exec.Command("sh", "-c", command).CombinedOutput()
		if want := "[" + path + "/clog][" + path + "]"; string(out) != want {
			t.Errorf("%s gives %q, want %q: %v", command, out, want, err)
		}
	}
}

func TestAPathThatCannotBeShownLeavesTheAdviceAlone(t *testing.T) {
	const advice = "Back up `replicas/<id>`."
	for _, path := range []string{"", "/a`b/replicas/1"} {
		if got := WithReplica(advice, path); got != advice {
			t.Errorf("%q gives %q", path, got)
		}
	}
}
