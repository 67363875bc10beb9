package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const markup = `</pre></title><script>window.injected = 1</script><img src=x onerror="window.injected = 2">`

// With -artifacts -outputdir DIR, the screenshots are kept.
func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)
	var storm strings.Builder
	for i := range 300 {
		storm.WriteString(moduleLine(20+float64(i*i)/200, "Error", "join", fmt.Sprintf("player %d is banned", i)))
	}
	r := collect(t, nil,
		log{"console.log", nodeLine(0, "INFO", started) + nodeLine(100, "INFO", published) + nodeLine(100.1, "ERROR", tableGone) +
			nodeLine(300, "INFO", "all fine") + diskFull + nodeLine(340, "INFO", started) + nodeLine(340.1, "WARN", noPostgres)},
		log{"module.jsonl", storm.String() + moduleLine(200, "Warn", `"><b id="injected">`, markup+"\u202e"+strings.Repeat("wide", 100))})
	var page bytes.Buffer
	check(t, r.WriteHTML(&page))
	path := filepath.Join(t.TempDir(), "report.html")
	check(t, os.WriteFile(path, page.Bytes(), 0o600))
	b.call("Network.emulateNetworkConditions", object{"offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1})
	b.open("file://" + path)

	expect := func(expression string, want any) {
		t.Helper()
		if got := b.eval(expression); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s = %v, want %v", expression, got, want)
		}
	}
	visible := func(selector string) string {
		return `[...document.querySelectorAll("` + selector + `")].filter(e => e.checkVisibility()).length`
	}
	expect(`document.querySelector(".name").textContent`, "“player 299 is banned”")
	expect(`[...document.querySelectorAll(".mark")].map(e => e.classList[1]).join()`, "start,publish,crash,start")
	expect(`Math.max(...[...document.querySelectorAll(".column i")].map(e => e.offsetHeight)) > 80`, true)
	expect(visible(".problem"), 4)
	expect(visible(".advice"), 1)

	for _, scheme := range []string{"light", "dark"} {
		for _, width := range []int{1200, 360} {
			b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
			b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
			expect(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`, scheme == "dark")
			expect(`getComputedStyle(document.body).color.match(/\d+/)[0] < 128`, scheme == "light")
			expect(`document.documentElement.scrollWidth <= innerWidth`, true)
			expect(`document.querySelector(".problem > summary").offsetHeight < 110`, true)
			data, _ := b.call("Page.captureScreenshot", object{"captureBeyondViewport": true})["data"].(string)
			picture, err := base64.StdEncoding.DecodeString(data)
			check(t, err)
			check(t, os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("%s-%d.png", scheme, width)), picture, 0o600))
		}
	}

	b.click(".under > summary")
	expect(visible(".advice"), 2)
	b.click("#expand")
	expect(visible(".advice"), 4)
	expect(`document.documentElement.scrollWidth <= innerWidth`, true)

	expect(`window.injected === undefined && document.querySelectorAll("img, script").length`, 1)
	expect(fmt.Sprintf("document.body.innerText.includes(%q)", markup+`\u202e`), true)

	b.click("#filter")
	b.call("Input.insertText", object{"text": "BANNED join"})
	expect(visible(".problem, .cause"), 1)
	expect(`document.getElementById("shown").value`, "1 of 5")
	b.eval(`document.getElementById("filter").select()`)
	b.call("Input.insertText", object{"text": "wire protocol"})
	expect(visible("#noise .problem"), 1)

	if requests := b.eventsWith(`"Network.requestWillBeSent"`, ""); len(requests) != 1 {
		t.Errorf("the page is not all that was loaded: %v", requests)
	}
	if complaints := append(b.eventsWith(`"Log.entryAdded"`, ""), b.eventsWith(`"Runtime.exceptionThrown"`, "")...); complaints != nil {
		t.Errorf("the browser complained: %v", complaints)
	}
}
