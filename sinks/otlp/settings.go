package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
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
	s := &settings{header: http.Header{}, timeout: 10 * time.Second, tlsConfig: &tls.Config{}}
	env.exportsLogs() // for its warnings: the caller has decided to export
	s.json = env.firstValid(exporterNames("PROTOCOL"), oneOf("http/protobuf", "http/json"),
		"sidenote sends http/protobuf or http/json, so give the receiver's HTTP port, usually 4318") == "http/json"
	s.gzip = env.firstValid(exporterNames("COMPRESSION"), oneOf("gzip", "none"), "use gzip or none") == "gzip"
	s.readTimeout(env)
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

func (s *settings) readTimeout(env environment) {
	isNumber := func(value string) bool {
		_, err := strconv.ParseUint(value, 10, 31)
		return err == nil
	}
	value := env.firstValid(exporterNames("TIMEOUT"), isNumber, "expected a number of milliseconds")
	if milliseconds, err := strconv.Atoi(value); err == nil {
		s.timeout = time.Duration(milliseconds) * time.Millisecond
	}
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
