package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"sidenote/test/nodetest"
)

func TestTop(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/top",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": statusCmd},
		Setup: func(env *testscript.Env) error {
			nodetest.NewAt(t, filepath.Join(env.WorkDir, "stopped")).Publish("shop")
			n := nodetest.NewAt(t, filepath.Join(env.WorkDir, "data"))
			shop, running := n.Publish("shop"), n.Start()
			game := shop.NewGame()
			running.SetMetrics(func() string {
				// The shares hold however long the machine takes between two readings.
				game.Tick(1000, 305*time.Millisecond, 0)
				game.Call("evil\x1b[2J\nname\u009b", 1, 0)
				game.Insert("item", "tick", 2, 1)
				return game.Text()
			})
			nodetest.WriteFile(t, n.Dir.Log(), fmt.Sprintf("%s  WARN crates/core/src/host/scheduler.rs:632: scheduled function `wave` "+
				"for database %s is delayed by 1.547s, exceeding the 0.030s threshold\n",
				time.Now().Add(time.Second).UTC().Format("2006-01-02T15:04:05.000000Z"), shop.Identity))
			page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "<html>") }))
			env.Defer(page.Close)
			env.Setenv("NODE", running.URL)
			env.Setenv("PAGE", page.URL)
			return nil
		},
	})
}
