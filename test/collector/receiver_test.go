// Package collector_test runs sidenote against the OpenTelemetry Collector's own
// OTLP receiver. It is a module of its own, so that sidenote's does not need the Collector.
package collector_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
)

// A record is a log record, with its resource's attributes.
type record struct {
	plog.LogRecord
	resource map[string]any
	scope    string
}

// A collector is the receiver on a loopback port, with a pipeline that keeps what it is given.
type collector struct {
	address  string
	receiver receiver.Logs

	mutex    sync.Mutex
	records  []record
	busy     bool
	refusals int
}

func startCollector(t *testing.T) *collector {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	c := &collector{address: listener.Addr().String()}
	check(t, listener.Close())
	c.start(t)
	t.Cleanup(func() { c.stop(t) })
	return c
}

func (c *collector) start(t *testing.T) {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	check(t, confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": c.address}).Unmarshal(config))
	pipeline, err := consumer.NewLogs(c.consume)
	check(t, err)
	settings := receiver.Settings{ID: component.NewID(factory.Type()),
		TelemetrySettings: componenttest.NewNopTelemetrySettings()}
	c.receiver, err = factory.CreateLogs(t.Context(), settings, config, pipeline)
	check(t, err)
	check(t, c.receiver.Start(t.Context(), componenttest.NewNopHost()))
}

func (c *collector) stop(t *testing.T) { check(t, c.receiver.Shutdown(context.Background())) }

func (c *collector) consume(_ context.Context, logs plog.Logs) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.busy {
		c.refusals++
		return errors.New("the queue is full")
	}
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				c.records = append(c.records, record{r, resource.Resource().Attributes().AsRaw(), scope.Scope().Name()})
			}
		}
	}
	return nil
}

func (c *collector) setBusy(busy bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.busy = busy
}

func (c *collector) seen() (records []record, refusals int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.records, c.refusals
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
