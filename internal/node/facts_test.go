package node_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/internal/node"
	"sidenote/test/nodetest"
)

func TestDatabasesAndTheirStamp(t *testing.T) {
	n := nodetest.New(t)
	shop, before := n.Publish("shop"), n.Dir.DatabasesStamp()
	databases, err := n.Dir.Databases()
	got := databases[shop.Replica]
	if err != nil || got.Name() != "shop" || got.Identity != shop.Identity || n.Dir.DatabasesStamp() != before {
		t.Errorf("got %+v, %v", databases, err)
	}
	shop.AddName("market")
	if n.Dir.DatabasesStamp() == before {
		t.Error("the stamp has not changed")
	}
}

func TestChecksumIsThatOfCksum(t *testing.T) {
	for _, size := range []int{0, 1, 256, 700_001} {
		path, content := filepath.Join(t.TempDir(), "file"), bytes.Repeat([]byte("\x01some\xfe bytes"), size)[:size]
		nodetest.WriteFile(t, path, content)
		want, err := exec.Command("cksum", path).Output()
		if err != nil {
			t.Skip("needs cksum")
		}
		sum, n, err := node.Checksum(t.Context(), path)
		if err != nil || !strings.HasPrefix(string(want), fmt.Sprint(sum, n, " ")) {
			t.Errorf("got %d %d, %v; want %s", sum, n, err, want)
		}
	}
}

func TestInitializationsAreTheNodesOwnLines(t *testing.T) {
	shop := nodetest.New(t).Publish("shop")
	log, _ := node.DailyLog(shop.Path.ModuleLogs(), nodetest.Epoch)
	nodetest.Append(t, log,
		bytes.Repeat([]byte(`{"ts":5,"filename":"src/lib.rs","message":"Database initialized"}`+"\n"), 20000))
	shop.Clock = shop.Clock.AddDate(0, 0, 3)
	times, err := shop.Initialize().Path.Initializations()
	if err != nil || len(times) != 2 || !times[0].Equal(nodetest.Epoch) {
		t.Errorf("got %v, %v", times, err)
	}
}

func TestProbeTakesOnlyAnAddress(t *testing.T) {
	for _, address := range []string{"", "127.0.0.1:1", "ftp://a", "http://", "http://a?x=",
		"http://a/v1/database/shop/sql"} {
		if _, err := node.NewProbe(address); err == nil {
			t.Errorf("%q was taken", address)
		}
	}
	probe, err := node.NewProbe(" https://me:secret@a/node/ ")
	if err != nil || strings.Contains(probe.String(), "secret") {
		t.Errorf("got %v, %v", probe, err)
	}
}

func TestProbeFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/ping" {
			t.Errorf("it asked for %s", r.URL)
		}
		http.Redirect(w, r, "/v1/database/shop/schema", http.StatusFound)
	}))
	defer server.Close()
	probe, _ := node.NewProbe(server.URL)
	n := nodetest.New(t)
	n.Start()
	// Whatever gives such an answer is no node, and so says nothing about the one that runs.
	status := (&node.Monitor{Dir: n.Dir, Probe: probe}).Status(t.Context())
	if status.Answered || status.State == node.NotResponding || !strings.Contains(fmt.Sprint(status.PingError), "302") {
		t.Errorf("got %+v", status)
	}
}

func TestProbeReadsMetricsAndEndsWithItsContext(t *testing.T) {
	n := nodetest.New(t)
	shop, running := n.Publish("shop"), n.Start()
	running.SetMetrics(func() string {
		return strings.ReplaceAll(`# TYPE spacetime_num_txns_total counter
spacetime_num_txns_total{committed="true",db="ID",reducer="a} 7"} 2
spacetime_num_txns_total{committed="false",db="ID",reducer="b"} 1e1
spacetime_worker_instance_operation_queue_length_histogram_count{database_identity="ID"} 99
spacetime_total_outgoing_queue_length{db="ID"} 554
`, "ID", shop.Identity)
	})
	probe, _ := node.NewProbe(running.URL)
	got, err := probe.Metrics(t.Context())
	if err != nil || got[shop.Identity].Total(node.Transactions) != 12 || got[shop.Identity].Total(node.Outgoing) != 554 {
		t.Errorf("got %+v, %v", got, err)
	}
	running.Hang(true)
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := probe.Metrics(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a hung node gave %v", err)
	}
}
