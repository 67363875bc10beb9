package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const markup = `</pre></title><script>window.injected = 1</script><img src=x onerror="window.injected = 2">`

func visible(selector string) string {
	return `[...document.querySelectorAll("` + selector + `")].filter(e => e.checkVisibility()).length`
}

func textOf(selector string) string {
	return `[...document.querySelectorAll("` + selector + `")].map(e => e.textContent).join("|")`
}

var repair = []string{"cp -a '/srv/my data/replicas/1' /srv/backup &&", "\ttruncate -s 4096 '/srv/my data/<1>.log'"}

// troubled has a running node with a finding, ten further problems, a crash that is over, and a harmless entry.
func troubled(t *testing.T) *Report {
	var module, queries strings.Builder
	for i := range 300 {
		module.WriteString(moduleLine(20+float64(i*i)/200, "Error", "join", fmt.Sprintf("player %d is banned", i)))
	}
	module.WriteString(moduleLine(200, "Warn", `"><b id="injected">`, markup+"\u202e"+strings.Repeat("wide", 100)))
	module.WriteString(moduleLine(201, "Warn", "trade", "nothing to sell"))
	for i, table := range strings.Fields("ant bee cat dog eel fox gnu") {
		queries.WriteString(nodeLine(350+float64(i), "WARN",
			"no such table: `"+table+"_lair`. If the table exists, it may be marked private."))
	}
	for i, message := range []string{
		"sql parser error: Expected an SQL statement, found: SELEC at Line: 1, Column 1",
		"The literal expression `high` cannot be parsed as type `U32`",
		"Unsupported: SELECT * FROM player ORDER BY level",
		"SELECT * is not supported for joins", "Non-inner joins are not supported",
	} {
		queries.WriteString(nodeLine(360+float64(i), "WARN", message))
	}
	o := observed(node.Running, check.Finding{
		Slug: "check-commit-damaged", Fault: "commit-damaged", Severity: patterns.Critical,
		Title: "A damaged commit keeps the database from opening", Database: "c2001", DatabaseName: "shop",
		Path:   "/srv/my data/replicas/1/clog/00000000000000000000.stdb.log",
		Detail: "Transaction 122 fails its checksum.", Commands: repair,
		Recoveries: []check.Recovery{{Summary: "This loses 68 transactions.", Commands: repair}},
		Cause:      strings.Repeat("The node has to replay this commit, since no snapshot lies behind it. ", 9),
		Steps: []string{"Stop the node with `systemctl stop spacetimedb`, and back up `replicas/1`.", "Run `sidenote check`.",
			"Or restore it. Run `sidenote check` on the copy first."},
	})
	o.Node.DataDir, o.Node.Version, o.Node.Evidence, o.Node.Started = "/srv/my data", "2.8.3", "process 7 holds its lock", at(339)
	o.Databases = []check.Database{{Name: "arena", State: "opens"}, {Name: "shop", Identity: "c2001", State: "failing"}}
	return collect(t, o, logs{
		{"console.log", nodeLine(0, "INFO", started) + nodeLine(300, "INFO", "all fine") + diskFull +
			nodeLine(340, "INFO", started) + nodeLine(340.1, "WARN", noPostgres) + nodeLine(341, "INFO", published) +
			nodeLine(341.1, "ERROR", tableGone) + queries.String() + nodeLine(480, "ERROR", tableGone)},
		{"module.jsonl", strings.ReplaceAll(module.String(), `"line_number":7`, `"line_number":null`)},
	}...)
}

// With -artifacts -outputdir DIR, the screenshots and the print are kept.
func TestPageInChromium(t *testing.T) {
	b, r := startBrowser(t), troubled(t)
	b.call("Network.emulateNetworkConditions",
		object{"offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1})
	for _, test := range []func(*browser, *Report){
		firstScreen, colours, searchAndCounts, backButton, links, copyButtons, expandAll, printing, textStaysText,
		whatIsOver, allClear, rightToLeftText, outsizeText, contrast, forcedColours, menus, focusAfterALink, deadLinks,
	} {
		b.resize(1200, 900)
		test(b, r)
	}
	for _, request := range b.eventsWith(`"Network.requestWillBeSent"`, "") {
		if !strings.Contains(request, `"type":"Document"`) {
			t.Errorf("a page loaded something: %s", request)
		}
	}
	complaints := append(b.eventsWith(`"Log.entryAdded"`, ""), b.eventsWith(`"Runtime.exceptionThrown"`, "")...)
	if complaints != nil {
		t.Errorf("the browser complained: %v", complaints)
	}
}

func firstScreen(b *browser, r *Report) {
	b.resize(360, 640)
	b.show(r)
	b.expect(textOf("h1"), "The node is running, but shop does not open. There are 11 problems, and this is the worst:")
	b.expect(textOf("#worst h2"), "A damaged commit keeps the database from opening")
	b.expect(textOf(".first"), "First: Stop the node with systemctl stop spacetimedb, and back up replicas/1.")
	b.expect(textOf("#worst :is(.path, .evidence)"), r.Findings[0].Path+"|The node shows: Transaction 122 fails its checksum.")
	b.expect(visible("#worst :is(.path, .evidence)"), 2)
	b.expect(textOf("#moments a"), r.problemOf(r.Timeline[3].Groups[0].Value).Title)
	b.expect(`document.querySelector(".first").getBoundingClientRect().bottom < innerHeight`, true)
	b.expect(textOf(".masthead span"), r.Time.Format("2006-01-02 15:04")+" UTC · SpacetimeDB 2.8.3")
	b.expect(textOf(".database"), "arena opens|shop does not open")
	b.expect(textOf(".about .publish"), "Set off by the publish of c20058ecb87398f4 at 2026-03-01 10:05:41")
	b.expect(`[...document.querySelectorAll(".mark")].map(e => e.classList[1]).join()`, "start,crash,start,publish")

	// The first step of a stopped node is not that of its worst problem, and is not passed off as it.
	b.show(collect(b.t, observed(node.Stopped), log{"console", nodeLine(0, "INFO", started) + diskFull +
		nodeLine(1, "INFO", started) + nodeLine(2, "ERROR", tableGone) + nodeLine(3, "INFO", stopped)}))
	b.expect(textOf("#status"), "critical")
	b.expect(textOf(".first strong"), "First:|For this:")
	b.expect(textOf("header > .first")+`.startsWith("First: Start the node")`, true)
	b.expect(textOf("h1"), "The node is not running, and was shut down at 2026-03-01 10:00:03.")
	b.expect(`document.body.textContent.includes("been up")`, false)
}

func colours(b *browser, r *Report) {
	b.show(r)
	b.expect(`Math.max(...[...document.querySelectorAll(".column i")].map(e => e.offsetHeight)) > 80`, true)
	for _, scheme := range []string{"dark", "light"} {
		for _, width := range []int{1200, 360} {
			b.emulate("prefers-color-scheme", scheme)
			b.resize(width, 900)
			b.expect(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`, scheme == "dark")
			b.expect(`getComputedStyle(document.body).color.match(/\d+/)[0] < 128`, scheme == "light")
			b.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
			b.save(fmt.Sprintf("%s-%d.png", scheme, width), "Page.captureScreenshot", object{})
		}
	}
}

func searchAndCounts(b *browser, r *Report) {
	b.show(r)
	b.expect(textOf("output"), "11|1|1")
	b.expect(visible("#open .problem"), 11)
	for words, want := range map[string]string{
		"sql":               "7 of 11|0 of 1|1 of 1", // the harmless one is about PostgreSQL
		"BANNED join":       "1 of 11|0 of 1|0 of 1",
		"gnu_lair ant_lair": "1 of 11|0 of 1|0 of 1", // its first value and its seventh
		"table-not-found":   "1 of 11|0 of 1|0 of 1", // a fault
		arena:               "1 of 11|0 of 1|0 of 1",
		"os error 28":       "0 of 11|1 of 1|0 of 1",
	} {
		b.search(words)
		b.expect(textOf("output"), want)
		b.expect(visible("#open .problem")+`+ " of"`, want[:4])
		b.expect(visible("#no-match"), 0)
	}
	b.search("wire protocol")
	b.expect(visible("#harmless .problem"), 1)
	b.search("nowhere")
	b.expect(visible("#no-match"), 1)
	b.search(" ")
	b.choose("subsystem", "module")
	b.expect(textOf("output"), "3 of 11|0 of 1|0 of 1")
	b.choose("severity", "Error")
	b.expect(visible(".problem"), 1)
}

func backButton(b *browser, r *Report) {
	b.show(r)
	b.search("banned")
	b.choose("subsystem", "module")
	const state = `[...document.querySelectorAll("input, select")].map(e => e.value).join()`
	for _, leave := range []func(){func() { b.open("about:blank") }, func() { b.click("#worst a") }} {
		leave()
		b.back()
		b.expect(state, "banned,,module,")
		b.expect(visible(".problem"), 1)
		b.expect(textOf("#open output"), "1 of 11")
	}
}

func links(b *browser, r *Report) {
	b.resize(360, 640)
	url := b.show(r)
	b.expect(`new Set([...document.querySelectorAll(".problem .link")].map(a => a.hash)).size`, 13)
	const inView = `{ const p = document.querySelector(".linked"), top = p.getBoundingClientRect().top;
		p.querySelector(".advice").checkVisibility() &&
		top >= 0 && top < innerHeight - 50 && "#" + p.id == location.hash }`
	b.search("banned") // which hides the problem that is linked
	b.click("#worst a")
	b.expect(inView, true)
	b.expect(`document.getElementById("search").value`, "")
	b.click("#over .link")
	b.expect(inView, true)

	openHarmlessLink(b, url)
	b.expect(inView, true)
}

// openHarmlessLink loads the page anew, at the link of its first harmless problem.
func openHarmlessLink(b *browser, url string) {
	hash, _ := b.eval(`document.querySelector("#harmless .link").hash`).(string)
	b.open("about:blank")
	b.open(url + hash)
	b.settle()
}

func copyButtons(b *browser, r *Report) {
	b.show(r)
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	paste := func(button string) string {
		b.click(button)
		b.eval(`new Promise(function wait(done) { document.activeElement.ariaLabel == "Copy" ?
			requestAnimationFrame(() => wait(done)) : done() })`)
		b.expect(`document.activeElement.ariaLabel`, "Copied")
		b.eval(`document.body.appendChild(document.createElement("textarea")).focus()`)
		b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "commands": []string{"paste"}})
		return `{ const area = document.querySelector("textarea"); area.remove(); area.value }`
	}
	b.expect(visible("#worst .copy"), 1) // not for the path
	b.expect(paste("#worst .copy"), "systemctl stop spacetimedb")
	b.click("#worst a")
	b.expect(textOf(".linked code.command"), "systemctl stop spacetimedb|sidenote check '/srv/my data'")
	b.expect(visible(".repair .copy"), 1)
	b.expect(textOf(".repair p"), "This loses 68 transactions. Stop the node, and paste this whole.")
	b.save("repair.png", "Page.captureScreenshot", object{})
	b.expect(paste(".repair .copy"), strings.Join(repair, "\n"))

	b.eval(`delete Navigator.prototype.clipboard`) // as over plain HTTP
	b.expect(paste("#worst .copy"), "systemctl stop spacetimedb")
	b.expect(paste(".repair .copy"), strings.Join(repair, "\n"))
}

func expandAll(b *browser, r *Report) {
	b.resize(360, 640)
	b.show(r)
	b.click("#moments summary")
	b.click("#expand")
	b.settle()
	b.expect(visible(".advice"), 13)
	b.expect(visible("#moments li"), 4)
	b.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
	b.expect(textOf("#expand"), "Collapse all")
	b.click("#expand")
	b.expect(visible(".advice, #moments li"), 0)
}

func printing(b *browser, r *Report) {
	b.show(r)
	b.eval(`addEventListener("beforeprint", () => { window.printed = ` + visible(".advice") + ` })`)
	if pdf := b.save("print.pdf", "Page.printToPDF", object{}); bytes.Count(pdf, []byte("/Type /Page\n")) < 4 {
		b.t.Errorf("the print is too short to hold every problem")
	}
	b.expect(`window.printed`, 13)
	b.expect(visible(".advice"), 0)
	b.call("Emulation.setEmulatedMedia",
		object{"media": "print", "features": []object{{"name": "prefers-color-scheme", "value": "dark"}}})
	defer b.call("Emulation.setEmulatedMedia", object{})
	b.expect(`getComputedStyle(document.querySelector(".column i")).printColorAdjust`, "exact")
	b.expect(`getComputedStyle(document.body).color.match(/\d+/)[0] < 128`, true)
	b.expect(`[...document.querySelectorAll("pre")].every(e => e.scrollHeight <= e.clientHeight)`, true)
	b.expect(visible("button, input"), 0)
}

func textStaysText(b *browser, r *Report) {
	b.show(r)
	b.click("#expand")
	b.expect(`window.injected === undefined && document.querySelectorAll("img, script, #injected").length`, 1)
	b.expect(fmt.Sprintf("document.body.innerText.includes(%q)", markup+`\u202e`), true)

	b.show(collect(b.t, nil, log{"node", nodeLine(0, "WARN",
		"no such table: `rm -r data`. If the table exists, it may be marked private.")}))
	b.expect(textOf("code")+`.includes("rm -r data")`, true)
	b.expect(textOf(".command")+`.includes("rm -r data")`, false)
}

// drawnOrder gives the words as they stand in an element, from left to right.
func drawnOrder(selector string, words []string) string {
	list, _ := json.Marshal(words)
	return `{ const left = word => {
			const walker = document.createTreeWalker(document.querySelector("` + selector + `"), NodeFilter.SHOW_TEXT);
			while (!walker.nextNode().data.includes(word));
			const range = new Range(), node = walker.currentNode;
			range.setStart(node, node.data.indexOf(word));
			range.setEnd(node, range.startOffset + word.length);
			return range.getBoundingClientRect().left;
		};
		` + string(list) + `.reverse().sort((a, b) => left(a) - left(b)) }`
}

func rightToLeftText(b *browser, _ *Report) {
	for message, leftToRight := range map[string][]string{
		"guild of בת-שבע is full":        {"guild", "שבע", "-", "בת", "full"},
		"paid רות 12 34 coins":           {"paid", "רות", "12", "34", "coins"},
		"רות cannot pay 12 coins!":       {"רות", "cannot", "12", "coins", "!"},
		"denied: חסרים 7 מטבעות, סליחה":  {"denied", "סליחה", ",", "מטבעות", "7", "חסרים"},
		"said שלום (עולם 5) twice":       {"said", ")", "5", "עולם", "(", "שלום", "twice"},
		"השחקן ash חייב 40!":             {"!", "40", "חייב", "ash", "השחקן"},
		"الرصيد 25, غير كاف":             {"كاف", "غير", ",", "25", "الرصيد"},
		"item کتاب\u200cها is gone":      {"item", "ها", "کتاب", "gone"},
		"one \u202etwo three \u2067four": {"one", "two", "three", "four"},
		"אחת \u202dשתיים \u2069שלוש":     {"שלוש", "אחת"},
	} {
		b.show(collect(b.t, nil, log{"module", moduleLine(0, "Error", "buy", message)}))
		b.click("#expand")
		for _, place := range []string{"#worst h2", ".name"} {
			quoted := slices.Concat([]string{"“"}, leftToRight, []string{"”"})
			b.expect(drawnOrder(place, quoted), quoted)
		}
		b.expect(drawnOrder("pre", leftToRight), leftToRight)
		b.expect(textOf("pre"), text.Printable(message))
	}
}

func outsizeText(b *browser, _ *Report) {
	var node, module strings.Builder
	for i, word := range []string{
		strings.Repeat("w", 20_000), "a" + strings.Repeat("\u0301\u0489", 5000), "a" + strings.Repeat("\u0903", 5000),
		strings.Repeat("\U0001F468\u200d", 3000), strings.Repeat("\u1100", 5000), strings.Repeat("\ufdfd", 5000),
	} {
		node.WriteString(nodeLine(float64(i), "ERROR", "odd "+word) + nodeLine(float64(i)+.5, "ERROR", "odd "+word))
		module.WriteString(moduleLine(float64(i+10), "Panic", word, word))
		for n := range 3 {
			node.WriteString(nodeLine(20, "WARN", fmt.Sprintf(
				"no such table: `%d%s`. If the table exists, it may be marked private.", n, text.Clip(word, 900))))
		}
	}
	b.resize(360, 640)
	b.show(collect(b.t, nil, log{"node", node.String()}, log{"module", module.String()}))
	b.click("#expand")
	b.save("outsize.png", "Page.captureScreenshot", object{})
	b.expect(`[...document.querySelectorAll("header, .problem")].map(e => e.offsetHeight).filter(h => h > 1600)`, "[]")
	b.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
	b.expect(`/\p{M}{9}/u.test(document.body.textContent)`, false)
}

// faintTexts lists the texts whose contrast is under WCAG's 4.5:1.
const faintTexts = `{
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = colour => {
		canvas.fillStyle = colour;
		canvas.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + .055) / 1.055) ** 2.4);
		return .2126 * r + .7152 * g + .0722 * b + .05;
	};
	const behind = e => (c => c == "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : c)(getComputedStyle(e).backgroundColor);
	const hasText = e => e.matches("input, button") || [...e.childNodes].some(n => n.data?.trim());
	[...document.body.querySelectorAll("*")].filter(e => e.checkVisibility() && hasText(e)).filter(e => {
		const ratio = luminance(getComputedStyle(e, e.placeholder ? "::placeholder" : null).color) / luminance(behind(e));
		return Math.max(ratio, 1 / ratio) < 4.5;
	}).map(e => e.outerHTML) }`

func contrast(b *browser, r *Report) {
	for _, r := range []*Report{
		r, collect(b.t, nil, log{"node", nodeLine(0, "WARN", "odd")}), collect(b.t, nil, log{"node", nodeLine(0, "ERROR", "odd")}),
	} {
		b.show(r)
		b.click("#expand")
		for _, scheme := range []string{"dark", "light"} {
			b.emulate("prefers-color-scheme", scheme)
			b.expect(faintTexts, "[]")
		}
	}
}

func forcedColours(b *browser, r *Report) {
	b.emulate("forced-colors", "active")
	defer b.emulate("forced-colors", "none")
	b.show(r)
	const looks = `.map(s => s.borderTopWidth == "0px" ? "unseen" : s.backgroundColor + s.backgroundImage)`
	b.expect(`{ const bars = [...document.querySelectorAll(".column i")].map(e => getComputedStyle(e))`+looks+`;
		const keys = [...document.querySelectorAll(".key")].map(e => getComputedStyle(e, "::before"))`+looks+`;
		[new Set(bars).size, new Set([...bars, ...keys]).size, bars.includes("unseen")] }`, "[3 3 false]")
}

func menus(b *browser, r *Report) {
	b.show(r)
	b.expect(visible("#clear"), 0)
	b.choose("subsystem", "sql")
	b.expect(textOf("#open output"), "6 of 11")
	b.search("keyword")
	b.choose("severity", "Error")
	b.click("#clear")
	b.expect(textOf("output"), "11|1|1")
	b.expect(`document.activeElement.id`, "search")
	b.choose("database", "shop")
	b.expect(textOf("output"), "1 of 11|1 of 1|0 of 1") // the full disk is every database's
	b.expect(visible("#unplaced"), 1)
}

func focusAfterALink(b *browser, r *Report) {
	url := b.show(r)
	const onTheCard = `document.activeElement.matches(".linked > summary")`
	for _, link := range []string{"#worst a", "#moments a"} {
		b.eval(`document.querySelector("` + link + `").focus()`)
		b.press("Enter", 13)
		b.expect(onTheCard, true)
		b.press("Tab", 9)
		b.expect(`document.activeElement.matches(".linked .link")`, true)
	}
	openHarmlessLink(b, url)
	b.expect(onTheCard, true)
}

func deadLinks(b *browser, r *Report) {
	for _, r := range []*Report{collect(b.t, observed(node.Running)), r} {
		url := b.show(r)
		b.expect(visible("#notice"), 0)
		for _, hash := range []string{"#disk-full-00000000", "#100%", "#%e2%82"} {
			b.open("about:blank")
			b.open(url + hash)
			b.settle()
			b.expect(`document.activeElement.id`, "notice")
		}
	}
	b.click("#worst a")
	b.expect(visible("#notice"), 0)
}

func whatIsOver(b *browser, r *Report) {
	b.show(r)
	b.expect(textOf("#over .about b"), "over since 2026-03-01 10:05:40")
	b.expect(`document.querySelectorAll("#over :is(ol, .copy)").length`, 0)
	b.expect(textOf("#over")+`.includes("What to do")`, false)
}

func allClear(b *browser, _ *Report) {
	start := "spacetimedb-standalone version: 2.8.3\n" + nodeLine(0, "INFO", started)
	running := observed(node.Running)
	for i, log := range []log{{"console", start}, {"console", start + diskFull + nodeLine(9, "INFO", started)}} {
		b.show(collect(b.t, running, log))
		b.expect(textOf("#status"), "all clear")
		b.expect(visible(".first, #worst"), 0)
		b.save(fmt.Sprintf("all-clear-%d.png", i), "Page.captureScreenshot", object{})
	}
}

func TestNoFalseAllClear(t *testing.T) {
	running, incomplete, undecided := observed(node.Running), observed(node.Running), observed(node.Running)
	incomplete.Incomplete, undecided.Databases = true, []check.Database{{State: check.DatabaseUnknown}}
	console := log{"console", "spacetimedb-standalone version: 2.8.3\n" + nodeLine(0, "INFO", started)}
	for i, c := range []struct {
		want    string
		node    *check.Observation
		reading Reading
		log     log
	}{
		{"all clear", running, Reading{}, console},
		{"all clear, as far as checked", running, Reading{BlindSpots: []string{"Crashes."}}, console},
		{"no problem in these logs", nil, Reading{}, console},
		{"nothing within the filters", running, Reading{Filters: []string{"--database shpo"}}, console},
		{"warning", observed(node.Running, lowDisk), Reading{}, console},
		{"critical", observed(node.Stopped), Reading{}, console},
		{"critical", observed(node.NotResponding), Reading{}, console},
		{"critical", observed(node.Running, fullDisk), Reading{}, console},
		{"no verdict", nil, Reading{}, log{}},
		{"no verdict", nil, Reading{Scope: incident.Scope{Unread: true}}, console},
		{"no verdict", observed(node.Unknown), Reading{}, console},
		{"no verdict", incomplete, Reading{}, console},
		{"no verdict", undecided, Reading{}, console},
	} {
		r := collectInto(t, c.reading, c.node, c.log)
		got, tone := r.status()
		if got != c.want || tone != "good" && r.Filters == nil && strings.HasPrefix(r.Summary, "No problem") {
			t.Errorf("case %d: got %q and %q, want %q", i, got, r.Summary, c.want)
		}
	}
}
