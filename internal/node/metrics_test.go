package node

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func realMetrics(t testing.TB) []byte {
	packed, err := os.ReadFile("../../test/nodetest/testdata/endless-loop.b.prom.gz")
	if err != nil {
		t.Fatal(err)
	}
	unpacked, _ := gzip.NewReader(bytes.NewReader(packed))
	text, _ := io.ReadAll(unpacked)
	return text
}

type endless string

func (e endless) Read(p []byte) (n int, _ error) {
	for n+len(e) <= len(p) {
		n += copy(p[n:], e)
	}
	return n, nil
}

func TestBadMetricsAreRefused(t *testing.T) {
	const line = "spacetime_num_txns_total{db=\"a\"} 1\n"
	text := strings.NewReader
	for name, c := range map[string]struct {
		answer io.Reader
		want   error
	}{
		"a page":             {text("<!doctype html>\n<p>It works.\n"), errNoMetrics},
		"JSON":               {text(`{"ok":true}`), errNoMetrics},
		"another program's":  {text("# TYPE go_goroutines gauge\ngo_goroutines 7\n"), errNoMetrics},
		"endless noise":      {endless("\x00\n"), errNoMetrics},
		"no number":          {text(line + "spacetime_num_txns_total{db=\"a\"} many\n"), errNoMetrics},
		"an open label":      {text(line + "spacetime_num_txns_total{db=\"a} 1\n"), errNoMetrics},
		"half a line":        {text(line + line[:20]), errCutOff},
		"a broken transfer":  {io.MultiReader(text(line), iotest.ErrReader(io.ErrUnexpectedEOF)), errCutOff},
		"an endless line":    {io.MultiReader(text(line), endless("x")), errTooLarge},
		"endless samples":    {endless(line), errTooLarge},
		"endless other text": {io.MultiReader(text(line), endless("#"+strings.Repeat("x", 60000)+"\n")), errTooLarge},
	} {
		if _, err := parseMetrics(c.answer); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestMetricsAsAProxyMayPassThemOn(t *testing.T) {
	got, err := parseMetrics(strings.NewReader("\ufeff# TYPE spacetime_num_table_rows gauge\r\n\r\n" +
		`spacetime_data_size_table_num_rows{db="a",table_name="x\"}\\\n"} 6` + "\r\n" +
		`spacetime_num_table_rows{db="a",table_id="1",table_name="x\"}\\\n"} 500` + "\r\n" +
		`spacetime_num_table_rows{db="a",table_id="2",table_name="x\"}\\\n",} 7 1700000000000` + "\r\n" +
		`spacetime_worker_connected_clients{database_identity="a"} NaN` + "\r\n"))
	if err != nil || got["a"][Rows]["x\"}\\\n"] != 7 || got["a"].Total(Clients) != 0 {
		t.Errorf("got %v, %v", got["a"], err)
	}
}

// FuzzMetrics holds the parser to Prometheus's own, on whatever both take.
func FuzzMetrics(f *testing.F) {
	f.Add(`reducer="a\\b\"",db="x"} 1e3`)
	f.Add(`db="x",reducer="}",} 2 17`)
	f.Fuzz(func(t *testing.T, rest string) {
		const family = "spacetime_txn_cpu_time_sec_sum"
		text := family + "{" + rest + "\n"
		got, err := parseMetrics(strings.NewReader(text))
		parser := expfmt.NewTextParser(model.LegacyValidation)
		if err != nil || strings.ContainsAny(rest, "\n\t") || strings.Count(rest, " ") > 1 || len(rest) > maxMetricName {
			return
		}
		theirs, err := parser.TextToMetricFamilies(strings.NewReader(text))
		if err != nil || !strings.Contains(rest, "} ") || len(theirs[family].GetMetric()) != 1 {
			return
		}
		metric, labels := theirs[family].GetMetric()[0], map[string]string{}
		for _, label := range metric.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		want := metric.GetUntyped().GetValue()
		isPlain := len(labels) == 2 && strings.Contains(rest, `db="`) && strings.Contains(rest, `reducer="`) &&
			labels["db"] != "" && labels["reducer"] != ""
		if m := got[labels["db"]]; isPlain && want > 0 && want < 1e18 && (m == nil || m[Busy][labels["reducer"]] != want) {
			t.Errorf("got %v, want %v of %q", m, want, labels)
		}
	})
}

// BenchmarkMetrics reads a real node's answer for one database with both parsers.
func BenchmarkMetrics(b *testing.B) {
	text := realMetrics(b)
	for name, parse := range map[string]func(io.Reader) error{
		"own": func(r io.Reader) error {
			_, err := parseMetrics(r)
			return err
		},
		"prometheus": func(r io.Reader) error {
			parser := expfmt.NewTextParser(model.LegacyValidation)
			_, err := parser.TextToMetricFamilies(r)
			return err
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if err := parse(bytes.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
