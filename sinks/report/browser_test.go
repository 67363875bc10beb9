package report

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"sidenote/test/tools"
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
	if runtime.GOOS == "windows" {
		t.Skip("the page is not tested on Windows")
	}
	path := tools.Need(t, "chromium")
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	profile, err := os.MkdirTemp("", "chromium") // not t.TempDir: a child may still write to it at the end
	must(t, err)
	cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars",
		"--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	must(t, cmd.Start())
	must(t, theirCommands.Close())
	must(t, theirReplies.Close())
	must(t, replies.SetReadDeadline(time.Now().Add(8*time.Minute)))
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
	must(b.t, err)
	_, err = b.commands.Write(append(text, 0))
	must(b.t, err)
	for {
		if id, result := b.next(); id == b.lastID {
			return result
		}
	}
}

func (b *browser) next() (id int, result object) {
	b.t.Helper()
	text, err := b.replies.ReadBytes(0)
	must(b.t, err)
	var reply struct {
		ID            int
		Result, Error object
	}
	must(b.t, json.Unmarshal(text[:len(text)-1], &reply))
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
	result, _ := b.call("Runtime.evaluate", object{
		"expression": expression, "returnByValue": true, "awaitPromise": true,
	})["result"].(object)
	return result["value"]
}

func (b *browser) expect(expression string, want any) {
	b.t.Helper()
	if got := b.eval(expression); fmt.Sprint(got) != fmt.Sprint(want) {
		b.t.Errorf("%s = %v, want %v", expression, got, want)
	}
}

// show opens a report's page, and gives its URL.
func (b *browser) show(r *Report) string {
	var page bytes.Buffer
	must(b.t, r.WriteHTML(&page))
	path := filepath.Join(b.t.TempDir(), "report.html")
	must(b.t, os.WriteFile(path, page.Bytes(), 0o600))
	b.open("file://" + path)
	return "file://" + path
}

// back goes to the previous page, and waits until it has been shown.
func (b *browser) back() {
	history := b.call("Page.getNavigationHistory", object{})
	entries, _ := history["entries"].([]any)
	current, _ := history["currentIndex"].(float64)
	previous, _ := entries[int(current)-1].(object)
	const shown = `"Page.frameStoppedLoading"`
	before := len(b.eventsWith(shown, ""))
	b.call("Page.navigateToHistoryEntry", object{"entryId": previous["id"]})
	for len(b.eventsWith(shown, "")) == before {
		b.next()
	}
	b.settle()
}

// settle waits for the events that the last action has queued.
func (b *browser) settle() {
	b.eval(`new Promise(done => requestAnimationFrame(() => setTimeout(done)))`)
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride",
		object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) emulate(feature, value string) {
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": feature, "value": value}}})
}

func (b *browser) press(key string, code int) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", object{"type": kind, "key": key, "windowsVirtualKeyCode": code})
	}
}

// save keeps the file that a method returns, if the test runs with -artifacts -outputdir DIR.
func (b *browser) save(name, method string, params object) []byte {
	data, _ := b.call(method, params)["data"].(string)
	file, err := base64.StdEncoding.DecodeString(data)
	must(b.t, err)
	must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name), file, 0o600))
	return file
}

// search replaces what is in the search field.
func (b *browser) search(words string) {
	b.click("#search")
	b.eval(`document.getElementById("search").select()`)
	b.call("Input.insertText", object{"text": words})
}

// choose picks the option of a menu by typing its name.
func (b *browser) choose(id, name string) {
	b.eval(`document.getElementById("` + id + `").focus()`)
	for _, letter := range name {
		b.call("Input.dispatchKeyEvent", object{"type": "char", "text": string(letter)})
	}
}

// click uses the mouse, so it fails on what a user could not reach.
func (b *browser) click(selector string) {
	at, _ := b.eval(`{ const e = document.querySelector("` + selector + `"); e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); ({x: r.x + r.width / 2, y: r.y + r.height / 2}) }`).(object)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent",
			object{"type": kind, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1})
	}
}
