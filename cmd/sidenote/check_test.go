package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"sidenote/test/nodetest"
)

func TestCheck(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/check",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": statusCmd},
		Setup: func(env *testscript.Env) error {
			at := func(name string) *nodetest.Node { return nodetest.NewAt(t, filepath.Join(env.WorkDir, name)) }
			at("healthy/data").Publish("shop").Write(99)
			damaged := at("damaged")
			damaged.Publish("shop").Write(99).BreakLength(90)
			damaged.Publish("lobby")
			future := at("future")
			future.SetVersion("9.0.0")
			future.Publish("shop")
			nodetest.WriteFile(t, at("broken").Dir.Metadata(), "")
			nodetest.WriteFile(t, filepath.Join(at("unreadable").Dir.ControlDB(), "snap.1", "file"), "")
			return nil
		},
	})
}
