package webhook

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/patterns"
)

func discordContent(t *testing.T, n notification) string {
	var message struct {
		Content         string
		AllowedMentions struct{ Parse []string } `json:"allowed_mentions"`
	}
	if err := json.Unmarshal(renderDiscord(n), &message); err != nil || message.AllowedMentions.Parse == nil ||
		len(message.AllowedMentions.Parse) > 0 {
		t.Fatalf("mentions are not turned off in %+v: %v", message, err)
	}
	return message.Content
}

// slackTexts gives the fallback text, and then those of the blocks.
func slackTexts(t *testing.T, n notification) []string {
	type text struct {
		Type, Text string
		Verbatim   bool
	}
	var message struct {
		Text   string
		Blocks []struct {
			Text     *text
			Elements []*text
		}
	}
	if err := json.Unmarshal(renderSlack(n), &message); err != nil {
		t.Fatal(err)
	}
	texts := []string{message.Text}
	for _, block := range message.Blocks {
		part := block.Text
		if part == nil {
			part = block.Elements[0]
		}
		if part.Type != "plain_text" &&
			(!part.Verbatim || !strings.HasPrefix(part.Text, "```") || strings.Count(part.Text, "`") != 6) {
			t.Errorf("markup is live in %+v", part)
		}
		texts = append(texts, part.Text)
	}
	return texts
}

func TestMessages(t *testing.T) {
	n := firstMessage(annotator.Event{
		Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), Severity: patterns.Error, Slug: "no-such-table",
		Title: "No such table", Confidence: annotator.High, Host: "db1", Group: "9f", InModule: true,
		Message: "no such table: `a_b`\nin <main>", Fix: "Publish a_b with `spacetime publish -s http://x.test <db>`.",
		DatabaseName: "game", Database: strings.Repeat("c2", 32), Function: "join",
		Origin: annotator.Origin{File: "lib", Line: 4}, Labels: map[string]string{"env": "prod"},
	})
	check := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	const (
		footer = "UTC · no-such-table · group 9f · env=prod"
		body   = "Where: database game, in join at lib:4\n" +
			"Fix: Publish a_b with `spacetime publish -s http://x.test &lt;db&gt;`.\n"
	)
	check(discordContent(t, n), "**error\\: No such table · on db1**\n```\nno such table: 'a_b'\nin <main>\n```\n"+
		"Where\\: database game, in join at lib\\:4\n"+
		"Fix\\: Publish a\\_b with `spacetime publish -s http://x.test <db>`.\n-# 2026-03-01 10\\:00\\:00 "+footer)
	check(strings.Join(slackTexts(t, n)[1:], "\n"), "error: No such table · on db1\n"+
		"```\nno such table: 'a_b'\nin &lt;main&gt;\n```\n"+body+"2026-03-01 10:00:00 "+footer)
	n.Repeat, n.Count, n.dropped = true, 4999, 1
	n.Heading += ", 4,999 more times"
	check(strings.Join(slackTexts(t, n)[1:], "\n"), "error: No such table, 4,999 more times · on db1\n"+body+
		"not sent since the last message: 1 event · no-such-table · group 9f · env=prod")
	n.State, n.Event, n.Count, n.dropped = incident.Over, annotator.Event{Message: "It is back."}, 2, 0
	n.Heading = "over: " + n.Title
	check(strings.Join(slackTexts(t, n)[1:], "\n"),
		"over: No such table\nWhere: database game, in join at lib:4\nIt is back.\nbefore it ended: 2 more times")
}

func firstMessage(e annotator.Event) notification {
	tracker := incident.NewTracker(incident.Options{Live: true})
	alerts := tracker.NewAlerts(incident.AlertOptions{})
	_ = tracker.Write(context.Background(), []annotator.Event{e})
	alerts.LastCall()
	change, _ := alerts.Next()
	return notification{Change: change}
}

func FuzzTextStaysTextAndFits(f *testing.F) {
	for _, seed := range []string{
		"@everyone @here <@123> <@&4> <#5> <!channel> <!subteam^S1>",
		"[click](https://x.test) <https://x.test|click> www.x.test discord.gg/x",
		"``` **bold** ||spoiler||\n# head\n> quote ``", "`@everyone` `` \\`[a](http://x.test)`",
		"\x1b[31m\u202e\xff\x00", "", strings.Repeat("😀", 5000),
		strings.Repeat("&", 5000), strings.Repeat("\x00", 5000), strings.Repeat("@.a", 5000),
	} {
		f.Add(seed)
	}
	mention := regexp.MustCompile(`@everyone|@here|<@[!&]?\d|[\x00\x1b\x{202e}]`)
	// Read from the left, as Discord does: an escape, a block, a span.
	inert := regexp.MustCompile("\\\\[^\\w\\s]|```\n[^`]*\n```|`[^`]+`")
	live := regexp.MustCompile("[*_~|`\\[<]|://|\\.[a-z]|\n[#>]")
	f.Fuzz(func(t *testing.T, text string) {
		e := annotator.Event{
			Severity: patterns.Error, Slug: text, Message: text, Fix: "Rename " + text + " or `" + text + "`.",
			Host: text, Function: text,
			DatabaseName: text, Database: text, Source: annotator.Place{Path: text},
			Labels: map[string]string{text: text},
		}
		n := firstMessage(e)
		content := discordContent(t, n)
		prose := inert.ReplaceAllString(strings.Replace(strings.TrimPrefix(content, "**"), "**\n", "\n", 1), " ")
		if size := len(utf16.Encode([]rune(content))); size > 2000 || mention.MatchString(content) ||
			live.MatchString(prose) {
			t.Errorf("Discord, %d characters, %q live: %q", size, live.FindString(prose), content)
		}
		for _, part := range slackTexts(t, n) {
			if size := len(utf16.Encode([]rune(part))); size == 0 || size > 3000 || mention.MatchString(part) ||
				strings.ContainsAny(part, "<>") {
				t.Errorf("Slack, %d characters: %q", size, part)
			}
		}
		if !json.Valid(renderJSON(n)) {
			t.Errorf("not JSON: %s", renderJSON(n))
		}
	})
}
