package webhook

import (
	"math"
	"net/http"
	"net/url"
	"regexp"
)

// oldDiscordPath matches a webhook of an API version before 8. A path without
// a version, which is what Discord's app hands out, means version 6.
var oldDiscordPath = regexp.MustCompile(`^/api/(?:v[67]/)?webhooks/`)

// pinDiscordURL asks for version 10, whose waits are in seconds, and for an answer only once
// the message is saved. It leaves the URL of a relay alone, which may serve only that path.
func pinDiscordURL(u *url.URL) {
	if formatOf(u) != Discord {
		return
	}
	u.Path = oldDiscordPath.ReplaceAllLiteralString(u.Path, "/api/v10/webhooks/")
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
}

// oldDiscordWait converts a wait that came from an old version of the API, which gives whole
// milliseconds. A small or fractional number is from a relay that has turned it into seconds.
func oldDiscordWait(number float64) float64 {
	if number >= 100 && number == math.Trunc(number) {
		return number / 1000
	}
	return number
}

// isGoneFromDiscord reports whether the webhook was deleted, or its token is
// wrong. Discord restricts an address that goes on using such a webhook.
func isGoneFromDiscord(code int) bool {
	return code == http.StatusNotFound || code == http.StatusUnauthorized
}
