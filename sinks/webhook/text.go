package webhook

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"sidenote/sinks"
)

// gap is a space without width. It keeps a service from seeing a mention or a link.
const gap = "\u200b"

// fit renders with less and less room for each part until the whole is within
// limit. It counts in UTF-16, the strictest way that a service may.
func fit(limit int, render func(room int) string) string {
	for room := 1200; ; room = room * 3 / 4 {
		if text := render(room); len(utf16.Encode([]rune(text))) <= limit {
			return text
		}
	}
}

// clip keeps the start of a text and its end, where the cause is.
func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes := []rune(text)
	return string(runes[:limit/2]) + " … " + string(runes[len(runes)-limit/2:])
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// disarm breaks mentions and links, also those that are only a domain's name.
func disarm(text string) string {
	var out strings.Builder
	text = sinks.Printable(text)
	for i, r := range text {
		out.WriteRune(r)
		if r != '@' && r != ':' && r != '.' {
			continue
		}
		next, _ := utf8.DecodeRuneInString(text[i+1:])
		if r == '@' || r == ':' && next == '/' || r == '.' && unicode.IsLetter(next) {
			out.WriteString(gap)
		}
	}
	return out.String()
}

// codeBlock shows a log's text nearly as it is, so that it can be searched for.
func codeBlock(text string) string {
	inert := strings.NewReplacer("`", "'", "@", "@"+gap, "://", ":"+gap+"//")
	return "```\n" + inert.Replace(sinks.Printable(text)) + "\n```"
}

// advice renders a fix, which may quote a log. Its code spans are left fit to
// paste: no service links them, so only mentions are broken there.
func advice(fix string, prose func(string) string) string {
	mentions := strings.NewReplacer("@everyone", "@"+gap+"everyone", "@here", "@"+gap+"here", "@channel", "@"+gap+"channel", "<@", "<@"+gap)
	parts := strings.Split(fix, "`")
	for i, part := range parts {
		// An unclosed span is prose, and so is one that would put two ticks side by side.
		if i%2 == 1 && i < len(parts)-1 && strings.TrimSpace(part) != "" && parts[i-1] != "" {
			parts[i] = "`" + mentions.Replace(sinks.Printable(part)) + "`"
		} else {
			parts[i] = prose(part)
		}
	}
	return strings.Join(parts, "")
}

// discordText escapes the Markdown that can start in the middle of a line.
func discordText(text string) string {
	var out strings.Builder
	for _, r := range disarm(text) {
		if strings.ContainsRune("\\`*_~|[]<:", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func slackEscape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
