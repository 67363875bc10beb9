package report

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A browser is a tab of headless Chromium. It speaks the DevTools protocol over
// two pipes, which takes no port and no driver.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	// events are the raw notifications so far.
	events []string
}

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil || runtime.GOOS == "windows" {
		t.Skip("the page is not tested: that takes chromium on PATH, and not Windows")
	}
	theirCommands, commands, err := os.Pipe()
	check(t, err)
	replies, theirReplies, err := os.Pipe()
	check(t, err)
	profile, err := os.MkdirTemp("", "chromium") // not t.TempDir: a child may still write to it at the end
	check(t, err)
	cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	check(t, cmd.Start())
	check(t, theirCommands.Close())
	check(t, theirReplies.Close())
	check(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))
	t.Cleanup(func() {
		_ = commands.Close() // which tells it to quit
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_, _, _ = cmd.Wait(), replies.Close(), os.RemoveAll(profile)
	})
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session, _ = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Network", "Log", "Runtime"} {
		b.call(domain+".enable", object{})
	}
	return b
}

type object = map[string]any

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	check(b.t, err)
	_, err = b.commands.Write(append(text, 0))
	check(b.t, err)
	for {
		if id, result := b.next(); id == b.lastID {
			return result
		}
	}
}

func (b *browser) next() (id int, result object) {
	b.t.Helper()
	text, err := b.replies.ReadBytes(0)
	check(b.t, err)
	var reply struct {
		ID            int
		Result, Error object
	}
	check(b.t, json.Unmarshal(text[:len(text)-1], &reply))
	if reply.Error != nil || reply.Result["exceptionDetails"] != nil {
		b.t.Fatalf("chromium: %s", text)
	}
	if reply.ID == 0 {
		b.events = append(b.events, string(text))
	}
	return reply.ID, reply.Result
}

func (b *browser) open(url string) {
	loader, _ := b.call("Page.navigate", object{"url": url})["loaderId"].(string)
	b.call("Page.setLifecycleEventsEnabled", object{"enabled": true}) // which also tells of those that are past
	for len(b.eventsWith(`"name":"load"`, loader)) == 0 {
		b.next()
	}
}

func (b *browser) eventsWith(kind, text string) (found []string) {
	for _, event := range b.events {
		if strings.Contains(event, kind) && strings.Contains(event, text) {
			found = append(found, event)
		}
	}
	return found
}

func (b *browser) eval(expression string) any {
	b.t.Helper()
	result, _ := b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true})["result"].(object)
	return result["value"]
}

// click uses the mouse, so it fails on what a user could not reach.
func (b *browser) click(selector string) {
	at, _ := b.eval(`{ const e = document.querySelector("` + selector + `"); e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); ({x: r.x + r.width / 2, y: r.y + r.height / 2}) }`).(object)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1})
	}
}
