package node

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"sidenote/internal/text"
)

// The limits of an answer. An open database takes some 300 KB of it, and 300 of the samples that are read.
const (
	maxMetricsBytes = 1 << 30
	maxMetricsLine  = 256 << 10
	maxSamples      = 1_000_000
	maxMetricName   = 200
)

var (
	errNoMetrics = errors.New("the answer is not the metrics of a SpacetimeDB node")
	errCutOff    = errors.New("the answer was cut off")
	errTooLarge  = errors.New("the answer is too large: the limits are 1 GiB, 256 KiB a line and a million samples")
)

var (
	// nodeFamily begins the metrics that a node has even without a database.
	nodeFamily = regexp.MustCompile(`(^| )(spacetime|page_pool|jemalloc|tokio)_`)
	unescaper  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")
)

// parseMetrics reads Prometheus's text format. Nine lines in ten are not needed, and are passed over by their name.
// Prometheus's own parser builds them all, which BenchmarkMetrics shows to be far too slow and large.
func parseMetrics(answer io.Reader) (map[string]*Metrics, error) {
	p := metricsParser{databases: map[string]*Metrics{}, names: map[string]string{}}
	lines := bufio.NewReaderSize(answer, maxMetricsLine)
	var family []byte // with its brace
	var take func(*sample)
	for size, samples, isNode := 0, 0, false; ; {
		line, err := lines.ReadSlice('\n')
		size, isNode = size+len(line), isNode || nodeFamily.Match(line)
		switch {
		case err == nil && size <= maxMetricsBytes && samples <= maxSamples && (isNode || size < maxMetricsLine):
		case err == io.EOF && size == 0:
			return nil, nil
		case err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case !isNode:
			return nil, errNoMetrics
		case err == nil, errors.Is(err, bufio.ErrBufferFull):
			return nil, errTooLarge
		case err == io.EOF && len(line) == 0:
			return p.databases, nil
		default:
			return nil, errCutOff
		}
		if len(family) == 0 || !bytes.HasPrefix(line, family) {
			family = append(family[:0], line[:bytes.IndexByte(line, '{')+1]...)
			take = families[string(bytes.TrimSuffix(bytes.TrimPrefix(family, []byte("spacetime_")), []byte("{")))]
		}
		if take == nil {
			continue
		}
		if samples++; !p.parse(line[len(family):]) {
			return nil, fmt.Errorf("%w: it has the line %q", errNoMetrics, text.Clip(string(line), maxMetricName))
		} else if p.Metrics != nil {
			take(&p.sample)
		}
	}
}

type metricsParser struct {
	sample
	databases map[string]*Metrics
	names     map[string]string // so that each is in memory once
}

// parse takes the labels and the value that follow a brace.
func (p *metricsParser) parse(rest []byte) (ok bool) {
	p.sample = sample{}
	for len(rest) > 0 && rest[0] != '}' {
		var label []byte
		label, rest, _ = bytes.Cut(rest, []byte(`="`))
		end := 0
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		if end >= len(rest) {
			return false
		}
		p.setLabel(label, rest[:end])
		rest = bytes.TrimPrefix(rest[end+1:], []byte(","))
	}
	number, _, _ := bytes.Cut(bytes.TrimSpace(bytes.TrimPrefix(rest, []byte("}"))), []byte(" ")) // a time may follow
	value, err := strconv.ParseFloat(string(number), 64)
	if value > 0 && value < 1e18 { // anything else counts nothing
		p.value = value
	}
	return err == nil
}

func (p *metricsParser) setLabel(label, value []byte) {
	switch string(label) {
	case "db", "database_identity":
		if p.Metrics = p.databases[string(value)]; p.Metrics == nil {
			identity := p.name(value)
			p.Metrics = cmp.Or(p.databases[identity], new(Metrics))
			p.databases[identity] = p.Metrics
		}
	case "txn_type":
		p.workload = p.name(value)
	case "reducer", "reducer_or_query", "function":
		p.reducer = p.name(value)
	case "table", "table_name":
		p.table = p.name(value)
	case "unindexed_columns":
		p.columns = p.name(value)
	case "committed":
		p.failed = string(value) == "false"
	}
}

func (p *metricsParser) name(escaped []byte) string {
	escaped = escaped[:min(len(escaped), maxMetricName)]
	name, isKnown := p.names[string(escaped)]
	if !isKnown {
		name = strings.ToValidUTF8(unescaper.Replace(string(escaped)), "\ufffd")
		p.names[string(escaped)] = name
	}
	return name
}
