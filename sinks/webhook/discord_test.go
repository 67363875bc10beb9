package webhook

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/patterns"
	"sidenote/sinks/internal/post"
)

func TestDiscordsOwnURLGetsAVersion(t *testing.T) {
	for given, want := range map[string]string{
		"https://discord.com/api/webhooks/1/x":        "https://discord.com/api/v10/webhooks/1/x?wait=true",
		"https://discordapp.com/api/v6/webhooks/1/x":  "https://discordapp.com/api/v10/webhooks/1/x?wait=true",
		"https://discord.com/api/v9/webhooks/1/x?a=2": "https://discord.com/api/v9/webhooks/1/x?a=2&wait=true",
		"https://relay.test/api/webhooks/1/x":         "https://relay.test/api/webhooks/1/x",
	} {
		u, _ := url.Parse(given)
		pinDiscordURL(u)
		if u.String() != want {
			t.Errorf("got %s, want %s", u, want)
		}
	}
}

func TestDiscordsWaitsAreReadInTheUnitOfItsVersion(t *testing.T) {
	// The first attempt is made after half a second.
	for _, c := range []struct{ path, header, body, want string }{
		{"/api/webhooks/1/x", "6500", "", "7s"},
		{"/api/v6/webhooks/1/x", "7", `{"retry_after": 6500}`, "7s"},
		{"/api/webhooks/1/x", "7", "", "7.5s"},
		{"/api/webhooks/1/x", "121", `{"retry_after": 120.5}`, "2m1s"},
		{"/api/v10/webhooks/1/x", "1500", "", "25m0.5s"}, // longer than a message is otherwise tried
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRigAt(c.path, Discord, func(ctx context.Context, attempt int) (*post.Reply, error) {
				if attempt > 0 {
					return accept(ctx, attempt)
				}
				return &post.Reply{Code: 429, Header: http.Header{"Retry-After": {c.header}}, Body: []byte(c.body)}, nil
			})
			r.write(1, "a", patterns.Error)
			time.Sleep(time.Hour)
			r.Close(t.Context())
			if len(r.requests) != 2 || !strings.HasPrefix(r.requests[1], c.want+" ") || r.dropped > 0 {
				t.Errorf("%v: sent %q, dropped %d", c, r.requests, r.dropped)
			}
		})
	}
}

func TestAWebhookThatDiscordDoesNotKnowIsNotUsedAgain(t *testing.T) {
	for _, c := range []struct {
		format         Format
		code, requests int
	}{{Discord, 404, 1}, {Discord, 401, 1}, {Discord, 400, 3}, {JSON, 404, 3}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(c.format, func(context.Context, int) (*post.Reply, error) {
				return &post.Reply{Code: c.code}, nil
			})
			for _, slug := range []string{"a", "b", "c"} {
				r.write(1, slug, patterns.Error)
				time.Sleep(time.Hour)
			}
			r.Close(t.Context())
			if len(r.requests) != c.requests || r.dropped != 3 {
				t.Errorf("%v: sent %q, dropped %d", c, r.requests, r.dropped)
			}
		})
	}
}
