package webhook

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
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

func (f Format) service() service {
	switch f {
	case Discord:
		return service{renderDiscord, 2 * time.Second} // 30 a minute in a channel
	case Slack:
		return service{renderSlack, time.Second}
	default:
		return service{renderJSON, 200 * time.Millisecond}
	}
}

// A notification is one message: an error's first event, or a count of its repeats.
type notification struct {
	event   annotator.Event
	count   int
	repeat  bool
	dropped int
}

type object = map[string]any

func renderJSON(n notification) []byte {
	event := json.RawMessage(sinks.JSON().Append(nil, &n.event))
	return encode(object{"event": event, "count": n.count, "repeat": n.repeat, "dropped": n.dropped})
}

func renderDiscord(n notification) []byte {
	const maxContent, suppressEmbeds = 2000, 1 << 2
	content := fit(maxContent, func(room int) string {
		lines := []string{"**" + discordText(clip(n.title(), room/4)) + "**"}
		if !n.repeat {
			lines = append(lines, codeBlock(clip(n.event.Message, room)))
			if fix := n.fix(); fix != "" {
				lines = append(lines, advice(clip(fix, room), discordText))
			}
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
	if !n.repeat {
		message := escaped(n.event.Message, codeBlock)
		blocks = append(blocks, section(object{"type": "mrkdwn", "text": message, "verbatim": true}))
		if fix := n.fix(); fix != "" {
			render := func(fix string) string { return advice(fix, unlink) }
			blocks = append(blocks, section(plain(escaped(fix, render))))
		}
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
	e := &n.event
	name := e.Slug
	if name == "" {
		name = "unknown error " + e.Fingerprint
	} else if e.Confidence == annotator.Low {
		name = "possibly " + name
	}
	title := e.Severity.String() + ": " + name
	if e.Host != "" {
		title += " on " + e.Host
	}
	if n.repeat {
		title += ", " + text.Count(n.count, "more time")
	}
	return text.OneLine(title)
}

func (n *notification) fix() string {
	if fix := text.OneLine(n.event.Fix + " " + n.event.Upgrade); fix != "" {
		return "Fix: " + fix
	}
	return ""
}

// footer says when and where. A count may span databases, so it names none.
func (n *notification) footer() string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	if n.dropped > 0 {
		add("not sent since the last message: ", text.Count(n.dropped, "event"))
	}
	e := &n.event
	if !n.repeat {
		if !e.Time.IsZero() {
			add("", e.Time.UTC().Format(time.DateTime+" UTC"))
		}
		add("database ", strings.TrimSpace(e.DatabaseName+" "+text.ShortName(e.Database)))
		add("in ", e.Function)
		add("from ", e.Source.Path+e.Source.Unit)
	}
	for _, key := range slices.Sorted(maps.Keys(e.Labels)) {
		add(key+"=", e.Labels[key])
	}
	return text.OneLine(strings.Join(parts, " · "))
}

// abridge gives a small copy of an event, which keeps none of a long message's memory.
func abridge(e *annotator.Event) annotator.Event {
	const maxMessage, maxCapture, maxItems = 4000, 200, 10
	captures := func(all annotator.Captures) (kept annotator.Captures) {
		for _, capture := range all[:min(len(all), maxItems)] {
			kept = append(kept, annotator.Capture{Name: capture.Name, Value: clip(capture.Value, maxCapture)})
		}
		return kept
	}
	small := *e
	small.Message, small.Captures = clip(e.Message, maxMessage), captures(e.Captures)
	small.Also, small.Trace = nil, nil
	small.Truncated = e.Truncated || small.Message != e.Message
	for _, also := range e.Also[:min(len(e.Also), maxItems)] {
		also.Captures = captures(also.Captures)
		small.Also = append(small.Also, also)
	}
	for _, frame := range e.Trace[:min(len(e.Trace), maxItems)] {
		small.Trace = append(small.Trace, clip(frame, maxCapture))
	}
	return small
}
