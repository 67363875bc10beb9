package webhook

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/sinks"
)

// A Format is the shape of the messages, which brings its service's limits with it.
type Format string

// The formats.
const (
	Discord Format = "discord"
	Slack   Format = "slack"
	JSON    Format = "json"
)

func formatOf(u *url.URL) Format {
	within := func(domain string) bool { return strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+domain) }
	switch {
	case within("discord.com"), within("discordapp.com"):
		return Discord
	case within("slack.com"), within("slack-gov.com"):
		return Slack
	default:
		return JSON
	}
}

type service struct {
	render func(notification) []byte
	// pace is the least time between two requests.
	pace time.Duration
}

var services = map[Format]service{
	Discord: {renderDiscord, 2 * time.Second}, // 30 a minute in a channel
	Slack:   {renderSlack, time.Second},
	JSON:    {renderJSON, 200 * time.Millisecond},
}

// A notification is one message, with the number of events dropped since the last.
type notification struct {
	incident.Change
	dropped int
}

type object = map[string]any

func renderJSON(n notification) []byte {
	event := json.RawMessage(sinks.JSON().Append(nil, &n.Event))
	return encode(object{
		"event": event, "title": n.Title, "place": n.Place, "state": n.State,
		"count": n.Count, "repeat": n.Repeat, "dropped": n.dropped,
	})
}

func renderDiscord(n notification) []byte {
	const maxContent, suppressEmbeds = 2000, 1 << 2
	content := fit(maxContent, func(room int) string {
		lines := []string{"**" + discordText(clip(n.title(), room/4)) + "**"}
		if quote := n.quote(); quote != "" {
			lines = append(lines, codeBlock(clip(quote, room/2)))
		}
		for _, line := range n.prose() {
			lines = append(lines, advice(clip(line, room), discordText))
		}
		if footer := n.footer(); footer != "" {
			lines = append(lines, "-# "+discordText(clip(footer, room/2)))
		}
		return strings.Join(lines, "\n")
	})
	return encode(object{"content": content, "allowed_mentions": object{"parse": []string{}}, "flags": suppressEmbeds})
}

func renderSlack(n notification) []byte {
	const maxText = 3000
	escaped := func(text string, render func(string) string) string {
		return fit(maxText, func(room int) string { return slackEscape(render(clip(text, room))) })
	}
	plain := func(text string) object { return object{"type": "plain_text", "text": text, "emoji": false} }
	section := func(text object) object { return object{"type": "section", "text": text} }
	title := escaped(n.title(), unlink)
	blocks := []object{section(plain(title))}
	if quote := n.quote(); quote != "" {
		blocks = append(blocks, section(object{"type": "mrkdwn", "text": escaped(quote, codeBlock), "verbatim": true}))
	}
	for _, line := range n.prose() {
		render := func(line string) string { return advice(line, unlink) }
		blocks = append(blocks, section(plain(escaped(line, render))))
	}
	if footer := n.footer(); footer != "" {
		blocks = append(blocks, object{"type": "context", "elements": []object{plain(escaped(footer, unlink))}})
	}
	return encode(object{
		"text": title, "mrkdwn": false, "blocks": blocks, "unfurl_links": false, "unfurl_media": false,
	})
}

func encode(message object) []byte {
	data, _ := json.Marshal(message) // it holds only plain values
	return data
}

func (n *notification) title() string {
	return text.OneLine(n.Heading + text.Labelled(" · on ", n.Event.Host))
}

// quote is the log's own text, for a problem's first message. It is left out if the node's
// files confirm damage, since the evidence says more than the log's dump of a commit's bytes.
func (n *notification) quote() string {
	e := &n.Event
	confirmed := e.Evidence.Is(annotator.Present) && e.ClaimsDamage()
	if n.Repeat || confirmed || e.Source.Kind == annotator.FromSidenote || e.Message == n.Title {
		return ""
	}
	return e.Message
}

// prose gives the lines after the title: where, what the node shows, and what to do.
func (n *notification) prose() (lines []string) {
	add := func(label, prose string) {
		prose = text.OneLine(prose)
		if prose != "" {
			lines = append(lines, label+prose)
		}
	}
	e := &n.Event
	add("Where: ", n.Place)
	if n.State != incident.Ongoing {
		add("", e.Message)
		return lines
	}
	switch {
	case n.Repeat:
	case e.Source.Kind == annotator.FromSidenote:
		add("", e.Message)
	case e.Evidence != nil && !incident.IsFatal(e.Milestone):
		add("The node shows: ", e.Evidence.Detail)
	}
	if e.Confidence == annotator.Low {
		add("Possible fix: ", e.Fix+" "+e.Upgrade)
	} else {
		add("Fix: ", incident.FixOf(e)+" "+e.Upgrade)
	}
	return lines
}

// footer says when, and gives the name that `explain` and --mute take.
func (n *notification) footer() string {
	var parts []string
	if n.dropped > 0 {
		parts = append(parts, "not sent since the last message: "+text.Count(n.dropped, "event"))
	}
	e := &n.Event
	if !e.Time.IsZero() && !n.Repeat {
		parts = append(parts, e.Time.UTC().Format(time.DateTime+" UTC"))
	}
	if n.State == incident.Ongoing {
		parts = append(parts, e.Slug)
		if e.InModule || e.Slug == "" {
			parts = append(parts, text.Labelled("group ", e.Group))
		}
	} else if n.Count > 0 {
		parts = append(parts, "before it ended: "+text.Count(n.Count, "more time"))
	}
	for _, key := range slices.Sorted(maps.Keys(e.Labels)) {
		parts = append(parts, text.Labelled(key+"=", e.Labels[key]))
	}
	return text.OneLine(text.Join(" · ", parts...))
}
