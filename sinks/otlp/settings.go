package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"sidenote/sinks/internal/post"
)

// Requested reports whether the environment names an endpoint, and does not turn the export of logs off.
func Requested(getenv func(string) string) bool {
	env := environment(getenv)
	_, endpoint := env.exporter("ENDPOINT")
	exporters := strings.ToLower(env.get("OTEL_LOGS_EXPORTER"))
	return endpoint != "" && !strings.EqualFold(env.get("OTEL_SDK_DISABLED"), "true") &&
		(exporters == "" || strings.Contains(exporters, "otlp"))
}

// settings are what the OTEL_* variables say.
type settings struct {
	url      *url.URL
	header   http.Header
	timeout  time.Duration
	security *tls.Config
	json     bool
	gzip     bool
	resource map[string]string
}

type environment func(string) string

func (e environment) get(name string) string { return strings.TrimSpace(e(name)) }

// exporter gives an exporter's option. The variable for logs wins over the one for all signals.
func (e environment) exporter(option string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_LOGS_" + option
	if e.get(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + option
	}
	return name, e.get(name)
}

func readSettings(endpoint string, env environment) (*settings, error) {
	s := &settings{header: http.Header{}, timeout: 10 * time.Second, security: &tls.Config{}}
	return s, errors.Join(s.readURL(endpoint, env), s.readEncoding(env), s.readHeaders(env),
		s.readTimeout(env), s.readAuthority(env), s.readIdentity(env), s.readResource(env))
}

func (s *settings) readURL(endpoint string, env environment) (err error) {
	const logsPath = "/v1/logs"
	name := "the OTLP endpoint"
	if endpoint == "" {
		name, endpoint = env.exporter("ENDPOINT")
	}
	s.url, err = post.ParseURL(cmp.Or(endpoint, "http://localhost:4318"))
	if err != nil {
		return fmt.Errorf("%s: %w, such as http://localhost:4318", name, err)
	}
	if !strings.Contains(name, "_LOGS_") { // which is used as it is
		s.url.Path = strings.TrimSuffix(strings.TrimRight(s.url.Path, "/"), logsPath) + logsPath
	}
	return nil
}

func (s *settings) readEncoding(env environment) error {
	switch name, value := env.exporter("PROTOCOL"); strings.ToLower(value) {
	case "", "http/protobuf":
	case "http/json":
		s.json = true
	default:
		return fmt.Errorf("%s is %q: set OTEL_EXPORTER_OTLP_LOGS_PROTOCOL to http/protobuf or http/json, "+
			"and use the receiver's HTTP port, usually 4318", name, value)
	}
	switch name, value := env.exporter("COMPRESSION"); strings.ToLower(value) {
	case "", "none":
	case "gzip":
		s.gzip = true
	default:
		return fmt.Errorf("%s is %q: use gzip or none", name, value)
	}
	return nil
}

func (s *settings) readHeaders(env environment) error {
	name, value := env.exporter("HEADERS")
	headers, err := parsePairs(name, value)
	for key, text := range headers {
		notToken := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
		if strings.ContainsFunc(key, notToken) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%s: a header holds a character that HTTP forbids; expected key=value,key=value", name)
		}
		s.header.Set(key, text)
	}
	return err
}

func (s *settings) readTimeout(env environment) error {
	name, value := env.exporter("TIMEOUT")
	if value == "" {
		return nil
	}
	milliseconds, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return fmt.Errorf("%s is %q: expected a number of milliseconds", name, value)
	}
	s.timeout = time.Duration(milliseconds) * time.Millisecond
	return nil
}

func (s *settings) readAuthority(env environment) error {
	name, path := env.exporter("CERTIFICATE")
	if path == "" {
		return nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.security.RootCAs = x509.NewCertPool()
	if !s.security.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s: %s holds no certificate in PEM format", name, path)
	}
	return nil
}

func (s *settings) readIdentity(env environment) error {
	certificateName, certificate := env.exporter("CLIENT_CERTIFICATE")
	keyName, key := env.exporter("CLIENT_KEY")
	if certificate == "" && key == "" {
		return nil
	}
	if certificate == "" || key == "" {
		return fmt.Errorf("set both %s and %s", certificateName, keyName)
	}
	identity, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", certificateName, keyName, err)
	}
	s.security.Certificates = []tls.Certificate{identity}
	return nil
}

func (s *settings) readResource(env environment) (err error) {
	const name = "OTEL_RESOURCE_ATTRIBUTES"
	s.resource, err = parsePairs(name, env.get(name))
	if err == nil {
		s.resource["service.name"] = cmp.Or(env.get("OTEL_SERVICE_NAME"), s.resource["service.name"], "spacetimedb")
	}
	return err
}

// parsePairs reads "key=value,key=value". Its errors quote nothing, since a value may be a token.
func parsePairs(name, text string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, pair := range strings.Split(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(value))
		key = strings.TrimSpace(key)
		if !found || key == "" || err != nil {
			return nil, fmt.Errorf("%s: item %d is not key=value with a percent-encoded value", name, i+1)
		}
		pairs[key] = value
	}
	return pairs, nil
}
