package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"sidenote/internal/statefile/bounded"
	"sidenote/sinks/internal/post"
)

// maxPEM bounds a file of certificates, or a key.
const maxPEM bounded.Limit = 4 << 20

// settings are what the OTEL_* variables say.
type settings struct {
	url       *url.URL
	header    http.Header
	timeout   time.Duration
	tlsConfig *tls.Config
	json      bool
	gzip      bool
	resource  map[string]string
}

// readSettings fails only where going on would send events to the wrong place, or without their credentials.
func readSettings(endpoint string, env environment) (*settings, error) {
	s := &settings{header: http.Header{}, tlsConfig: &tls.Config{}}
	env.exportsLogs() // for its warnings: the caller has decided to export
	s.json = env.firstValid(exporterNames("PROTOCOL"), "http/protobuf|http/json",
		"sidenote sends http/protobuf or http/json, so give the receiver's HTTP port, usually 4318") == "http/json"
	s.gzip = env.firstValid(exporterNames("COMPRESSION"), "gzip|none", "use gzip or none") == "gzip"
	milliseconds := env.firstValid(exporterNames("TIMEOUT"), `\d{1,10}`, "expected a number of milliseconds")
	s.timeout, _ = time.ParseDuration(cmp.Or(milliseconds, "10000") + "ms") // ten digits always fit
	s.readResource(env)
	return s, errors.Join(s.readURL(endpoint, env), s.readHeaders(env), s.readCA(env), s.readClientCertificate(env))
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
	if !strings.Contains(name, "_LOGS_") { // the variable for logs is a whole URL
		forLogs := func(base string) string {
			return strings.TrimSuffix(strings.TrimRight(base, "/"), logsPath) + logsPath
		}
		s.url.Path, s.url.RawPath = forLogs(s.url.Path), forLogs(s.url.EscapedPath())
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

func (s *settings) readCA(env environment) error {
	name, path := env.exporter("CERTIFICATE")
	if path == "" {
		return nil
	}
	pem, err := bounded.ReadFile(path, maxPEM)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.tlsConfig.RootCAs = x509.NewCertPool()
	if !s.tlsConfig.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s: %s holds no certificate in PEM format", name, path)
	}
	return nil
}

func (s *settings) readClientCertificate(env environment) error {
	certificateName, certificate := env.exporter("CLIENT_CERTIFICATE")
	keyName, key := env.exporter("CLIENT_KEY")
	if certificate == "" && key == "" {
		return nil
	}
	if certificate == "" || key == "" {
		return fmt.Errorf("set both %s and %s", certificateName, keyName)
	}
	certificatePEM, certificateErr := bounded.ReadFile(certificate, maxPEM)
	keyPEM, keyErr := bounded.ReadFile(key, maxPEM)
	identity, err := tls.X509KeyPair(certificatePEM, keyPEM)
	if err := cmp.Or(certificateErr, keyErr, err); err != nil {
		return fmt.Errorf("%s and %s: %w", certificateName, keyName, err)
	}
	s.tlsConfig.Certificates = []tls.Certificate{identity}
	return nil
}

func (s *settings) readResource(env environment) {
	const name = "OTEL_RESOURCE_ATTRIBUTES"
	resource, err := parsePairs(name, env.get(name))
	if err != nil {
		env.warn(fmt.Errorf("%w, so the whole variable is ignored", err))
		resource = map[string]string{}
	}
	resource["service.name"] = cmp.Or(env.get("OTEL_SERVICE_NAME"), resource["service.name"], "spacetimedb")
	s.resource = resource
}

// Requested reports whether the environment names an endpoint, and does not turn the export of logs off.
func Requested(getenv func(string) string) bool {
	env := environment{getenv, func(error) {}} // New warns
	_, endpoint := env.exporter("ENDPOINT")
	return endpoint != "" && env.exportsLogs()
}

// An environment reads the OTEL_* variables by the specification's rules: an empty variable counts as unset, and a word
// or a number that is not understood is ignored with a warning.
type environment struct {
	getenv func(string) string
	warn   func(error)
}

func (e environment) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

// exporterNames gives the variables of an exporter's option. The variable for logs wins over the variable for all
// signals.
func exporterNames(option string) []string {
	return []string{"OTEL_EXPORTER_OTLP_LOGS_" + option, "OTEL_EXPORTER_OTLP_" + option}
}

// exporter gives an exporter's option, and the variable that it comes from.
func (e environment) exporter(option string) (name, value string) {
	for _, name = range exporterNames(option) {
		if e.get(name) != "" {
			break
		}
	}
	return name, e.get(name)
}

// firstValid gives the first value of these variables that the regexp valid matches whole, in lower case, or "".
func (e environment) firstValid(names []string, valid, advice string) string {
	for _, name := range names {
		switch value := strings.ToLower(e.get(name)); {
		case value == "":
		case regexp.MustCompile("^(?:" + valid + ")$").MatchString(value):
			return value
		default:
			e.warn(fmt.Errorf("%s=%s is ignored: %s", name, e.get(name), advice))
		}
	}
	return ""
}

func (e environment) exportsLogs() bool {
	if e.firstValid([]string{"OTEL_SDK_DISABLED"}, "true|false", "use true or false") == "true" {
		return false
	}
	const hasKnownExporter = "(.*,)? *(otlp|none|console|logging|otlp/stdout) *(,.*)?"
	exporters := e.firstValid([]string{"OTEL_LOGS_EXPORTER"}, hasKnownExporter, "use otlp or none")
	return exporters == "" || slices.Contains(strings.Split(strings.ReplaceAll(exporters, " ", ""), ","), "otlp")
}

// parsePairs reads "key=value,key=value". Its errors quote nothing, since a value may be a token.
func parsePairs(name, text string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, pair := range strings.Split(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, found := strings.Cut(pair, "=")
		key, keyErr := url.PathUnescape(strings.TrimSpace(key))
		value, valueErr := url.PathUnescape(strings.TrimSpace(value))
		if !found || key == "" || keyErr != nil || valueErr != nil {
			return nil, fmt.Errorf("%s: item %d is not key=value with a percent-encoded value", name, i+1)
		}
		pairs[key] = value
	}
	return pairs, nil
}
