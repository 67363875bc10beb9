package otlp

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"sidenote/sinks/internal/post"
)

// variables reads NAME=VALUE words, in which * stands for OTEL_EXPORTER_OTLP_.
func variables(words string) environment {
	values := map[string]string{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(words, "*", "OTEL_EXPORTER_OTLP_")) {
		name, value, _ := strings.Cut(word, "=")
		values[name] = value
	}
	return environment{func(name string) string { return values[name] }, func(error) {}}
}

func TestEndpoint(t *testing.T) {
	for _, c := range []struct{ flag, env, want string }{
		{"", "", "http://localhost:4318/v1/logs"},
		{"", "*ENDPOINT=https://a.test/otlp/ *LOGS_ENDPOINT=", "https://a.test/otlp/v1/logs"},
		{"", "*ENDPOINT=http://a.test *LOGS_ENDPOINT=http://b.test/in", "http://b.test/in"},
		{"HTTP://c.test:1?tenant=x", "*LOGS_ENDPOINT=http://b.test/in", "http://c.test:1/v1/logs?tenant=x"},
		{"http://c.test/a%2Fb", "", "http://c.test/a%2Fb/v1/logs"},
		{"http://c.test/v1/logs", "", "http://c.test/v1/logs"},
		{"http://c.test/v1/logs/", "", "http://c.test/v1/logs"},
	} {
		if s, err := readSettings(c.flag, variables(c.env)); err != nil || s.url.String() != c.want {
			t.Errorf("%q with %s: %v, %v; want %s", c.flag, c.env, s.url, err, c.want)
		}
	}
}

func TestTheVariablesForLogsWin(t *testing.T) {
	s, err := readSettings("", variables("*PROTOCOL=grpc *LOGS_PROTOCOL=http/json *TIMEOUT=1 *LOGS_TIMEOUT=2500 "+
		"*HEADERS=a=1 *LOGS_HEADERS=b=2, OTEL_RESOURCE_ATTRIBUTES=service.name=x,zo%6Ee=eu%2C1 OTEL_SERVICE_NAME=game"))
	if err != nil || !s.json || s.timeout != 2500*time.Millisecond || len(s.header) != 1 || s.header.Get("b") != "2" ||
		s.resource["service.name"] != "game" || s.resource["zone"] != "eu,1" {
		t.Errorf("%+v: %v", s, err)
	}
}

func TestRequested(t *testing.T) {
	for env, want := range map[string]bool{
		"": false, "*HEADERS=a=b": false, "*ENDPOINT=x": true, "*LOGS_ENDPOINT=x OTEL_LOGS_EXPORTER=console,otlp": true,
		"*ENDPOINT=x OTEL_LOGS_EXPORTER=none": false, "*ENDPOINT=x OTEL_SDK_DISABLED=TRUE": false,
		"*ENDPOINT=x OTEL_LOGS_EXPORTER=otlp/stdout": false, "*ENDPOINT=x OTEL_LOGS_EXPORTER=pigeon": true,
		"*ENDPOINT=x OTEL_SDK_DISABLED=1": true,
	} {
		if Requested(variables(env).getenv) != want {
			t.Errorf("%s: want %v", env, want)
		}
	}
}

func TestAValueThatIsNotUnderstoodIsAsIfItWereNotSet(t *testing.T) {
	for _, others := range []string{"", "*PROTOCOL=HTTP/JSON *COMPRESSION=Gzip *TIMEOUT=5 OTEL_SERVICE_NAME=game"} {
		want, _ := readSettings("", variables(others))
		for _, bad := range []string{
			"*LOGS_PROTOCOL=grpc", "*LOGS_COMPRESSION=zstd", "*LOGS_TIMEOUT=10s", "*LOGS_TIMEOUT=-1",
			"OTEL_RESOURCE_ATTRIBUTES=a=1,=x", "OTEL_RESOURCE_ATTRIBUTES=a=%", "OTEL_SDK_DISABLED=yes",
			"OTEL_LOGS_EXPORTER=pigeon",
		} {
			var warnings []string
			env := variables(others + " " + bad)
			env.warn = func(err error) { warnings = append(warnings, err.Error()) }
			got, err := readSettings("", env)
			name, _, _ := strings.Cut(strings.TrimPrefix(bad, "*"), "=")
			if err != nil || !reflect.DeepEqual(got, want) ||
				len(warnings) != 1 || !strings.Contains(warnings[0], name) {
				t.Errorf("%s: got %+v, %v, and the warnings %q", bad, got, err, warnings)
			}
		}
	}
}

func TestABadVariableIsNamedWithoutItsSecret(t *testing.T) {
	for _, env := range []string{
		"*ENDPOINT=user:SECRET@a.test:4318", "*ENDPOINT=http://a.test:99999/SECRET", "*ENDPOINT=http://a.test:/SECRET",
		"*HEADERS=SECRET", "*HEADERS=a=SECRET%", "*HEADERS=a=SECRET%0A", "*HEADERS=Authorization:SECRET=",
		"*CERTIFICATE=absent", "*CERTIFICATE=settings.go", "*CLIENT_KEY=settings.go",
		"*CLIENT_KEY=settings.go *CLIENT_CERTIFICATE=settings.go",
	} {
		name, _, _ := strings.Cut(strings.TrimPrefix(env, "*"), "=")
		if _, err := readSettings("", variables(env)); err == nil || !strings.Contains(err.Error(), name) ||
			strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", env, err)
		}
	}
}

func TestMutualTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path := filepath.Join(t.TempDir(), "both.pem")
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	sink, err := New(Options{
		Endpoint: server.URL,
		Getenv:   variables("*CERTIFICATE=" + path + " *CLIENT_CERTIFICATE=" + path + " *CLIENT_KEY=" + path).getenv,
		OnFailure: func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		},
	})
	if err == nil {
		err = sink.Write(t.Context(), numbered(batchRecords))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// A pair that is written as the specification says is read back, after any list that can be read.
func FuzzParsePairs(f *testing.F) {
	f.Add("a=b, c = d%20e ,", "Basic a+b==, c")
	f.Fuzz(func(t *testing.T, before, value string) {
		_, refused := parsePairs("NAME", before)
		pairs, err := parsePairs("NAME", before+", key = "+url.PathEscape(value))
		_, hasBlankKey := pairs[""]
		if (err == nil) != (refused == nil) || err == nil && pairs["key"] != value || hasBlankKey {
			t.Errorf("%q and %q gave %v, %v", before, value, pairs, err)
		}
	})
}

// A status gives its message even if what follows it is cut off.
func TestTheReasonOfARefusal(t *testing.T) {
	for mediaType, body := range map[string]string{
		"application/x-protobuf": "\x08\x03\x12\x07too old\x1a\x05cut",
		"application/json":       `{"code": "INVALID", "details": [{"@type": "new"}, 1], "message": "too old"}`,
		"text/plain":             "too old\n",
	} {
		reply := post.Reply{Code: 400, Header: http.Header{"Content-Type": {mediaType}}, Body: []byte(body)}
		if got := refusal(&reply).Error(); got != `HTTP 400 Bad Request: "too old"` {
			t.Errorf("%s: %s", mediaType, got)
		}
	}
}
