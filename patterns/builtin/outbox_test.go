package builtin

import (
	"testing"

	"sidenote/patterns"
)

// The reason for a delay may be any error of the network or the receiver, whose own advice and severity do not fit.
func TestADeliveryThatIsTriedAgainIsNoErrorUnlessItCannotSucceed(t *testing.T) {
	catalog, _ := patterns.NewCatalog(load(t))
	index, err := catalog.Compile(patterns.Go)
	if err != nil {
		t.Fatal(err)
	}
	const (
		message = "idc_actor: sender_identity=c200aa stream_id=3 sequence=8"
		failed  = message + " target_identity=c200bb outbox_table_id=TableId(4099): delivery failed: "
		refused = "error sending request: tcp connect error: Connection refused (os error 111)"
	)
	for text, want := range map[string]string{
		failed + refused: "outbox-delivery-delayed",
		failed + "HTTP 404 Not Found: no such database":                               "outbox-delivery-delayed",
		message + ": retrying after 400ms: " + refused:                                "outbox-delivery-delayed",
		"idc_actor: stream_id=3 sequence=8: left pending during shutdown: " + refused: "outbox-message-left-pending",
		failed + "receiver has retired the outcome for pending stream 3, sequence 8":  "outbox-stream-out-of-step",
	} {
		matches := index.NewMatcher().MatchText(text, patterns.Context{Logged: true})
		if len(matches) == 0 || matches[0].Record.Fault != want {
			t.Errorf("%q does not give %s", text, want)
		}
	}
}
