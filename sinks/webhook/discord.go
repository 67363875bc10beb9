package webhook

import (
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
