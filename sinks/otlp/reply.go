package otlp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"sidenote/internal/text"
	"sidenote/sinks/internal/post"
)

// maxReason bounds what is quoted of a receiver's own words.
const maxReason = 300

func isType(reply *post.Reply, mediaType string) bool {
	return strings.HasPrefix(reply.Header.Get("Content-Type"), mediaType)
}

// refusal gives a failure's status, with the receiver's own reason if one can be read.
func refusal(reply *post.Reply) error {
	var reason status.Status
	switch {
	case isType(reply, "application/json"):
		_ = json.Unmarshal(reply.Body, &reason)
	case isType(reply, "application/x-protobuf"), isType(reply, "application/octet-stream"): // the second is Loki's
		_ = proto.Unmarshal(reply.Body, &reason)
	case !isType(reply, "text/html"):
		reason.Message = strings.TrimSpace(string(reply.Body))
	}
	if reason.Message == "" {
		return errors.New(reply.Status())
	}
	return fmt.Errorf("%s: %q", reply.Status(), text.Clip(reason.Message, maxReason))
}

func adviceOn(code int) string {
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return "check the credentials in OTEL_EXPORTER_OTLP_HEADERS"
	case code == http.StatusNotFound:
		return "check the endpoint, and that the receiver has a pipeline for logs"
	case code/100 == 3:
		return "redirects are not followed, so give the final URL as the endpoint"
	case code/100 == 5:
		return "see the receiver's log"
	default:
		return "check the endpoint, its scheme and OTEL_EXPORTER_OTLP_PROTOCOL"
	}
}
