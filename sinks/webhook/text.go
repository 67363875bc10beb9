package webhook

import (
	"regexp"
	"strings"
	"unicode/utf16"

	"sidenote/internal/text"
)

// zeroWidthSpace keeps a service from seeing a mention or a link.
const zeroWidthSpace = "\u200b"

// fit renders with less and less room for each part until the whole is within
// limit. It counts in UTF-16, the strictest way that a service may.
func fit(limit int, render func(room int) string) string {
	for room := 1200; ; room = room * 3 / 4 {
		if s := render(room); len(utf16.Encode([]rune(s))) <= limit {
			return s
		}
	}
}

// clip keeps the start of a text and its end, where the cause is.
func clip(s string, limit int) string { return text.ClipMiddle(s, limit, " … ") }

// linkStart matches where a mention, a URL or a bare domain's name could be recognised.
var linkStart = regexp.MustCompile(`@|:/|\.\pL`)

// unlink breaks mentions and links.
func unlink(s string) string {
	return linkStart.ReplaceAllStringFunc(text.Printable(s), func(m string) string {
		return m[:1] + zeroWidthSpace + m[1:]
	})
}

// codeBlock shows a log's text nearly as it is, so that it can be searched for.
func codeBlock(s string) string {
	inert := strings.NewReplacer("`", "'", "@", "@"+zeroWidthSpace, "://", ":"+zeroWidthSpace+"//")
	return "```\n" + inert.Replace(text.Printable(s)) + "\n```"
}

// advice renders a fix, which may quote a log. Its code spans are left fit to
// paste: no service links them, so only mentions are broken there.
func advice(fix string, prose func(string) string) string {
	const at = "@" + zeroWidthSpace
	mentions := strings.NewReplacer(
		"@everyone", at+"everyone", "@here", at+"here", "@channel", at+"channel", "<@", "<"+at)
	parts := strings.Split(fix, "`")
	for i, part := range parts {
		// An unclosed span is prose, and so is one that would put two ticks side by side.
		if i%2 == 1 && i < len(parts)-1 && strings.TrimSpace(part) != "" && parts[i-1] != "" {
			parts[i] = "`" + mentions.Replace(text.Printable(part)) + "`"
		} else {
			parts[i] = prose(part)
		}
	}
	return strings.Join(parts, "")
}

// discordSyntax matches the Markdown that can start in the middle of a line.
var discordSyntax = regexp.MustCompile("[\\\\`*_~|[\\]<:]")

func discordText(s string) string { return discordSyntax.ReplaceAllString(unlink(s), `\$0`) }

var slackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
