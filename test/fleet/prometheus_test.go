package fleet_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
)

func TestAlertRules(t *testing.T) {
	t.Parallel()
	need(t, "promtool", "--version")
	out, err := exec.Command("promtool", "test", "rules", "../../deploy/alerts_test.yml").CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// startPrometheus scrapes a target with the shipped rules, and gives a way to query it.
func startPrometheus(t *testing.T, target string) (query func(expression string) func() string) {
	dir := t.TempDir()
	rules, err := filepath.Abs("../../deploy/alerts.yml")
	check(t, err)
	config := appendTo(t, filepath.Join(dir, "prometheus.yml"), fmt.Sprintf(`
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: nodes, static_configs: [{targets: [%q]}]}]
`, rules, target))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().String()
	check(t, listener.Close())
	start(t, "prometheus", "--config.file", config, "--storage.tsdb.path", filepath.Join(dir, "tsdb"),
		"--web.listen-address", address)
	return func(expression string) func() string {
		return page("http://" + address + "/api/v1/query?query=" + url.QueryEscape(expression))
	}
}

// watch follows a stand-in for a running node, and gives the address of the metrics.
func watch(t *testing.T, n *nodetest.Node, running *nodetest.Running) string {
	appendTo(t, filepath.Join(string(n.Dir), "logs", "spacetime-standalone.log"), entry("ERROR", "the gadget broke"))
	return start(t, binary.Path(), "follow", "--data-dir", string(n.Dir), "--node-url", running.URL, "--from", "start",
		"--state", t.TempDir(), "--backup-dir", t.TempDir(), "--listen", "127.0.0.1:0").address(t)
}

func TestPrometheusSeesTheNodeAndItsDatabases(t *testing.T) {
	t.Parallel()
	need(t, "prometheus", "--version")
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(100)
	running := n.Start()
	query := startPrometheus(t, watch(t, n, running))
	const one, none = `,"1"\]`, `"result":\[\]`
	await(t, one, query("sidenote_node_up"))
	await(t, one, query(`sidenote_database_state{name="shop",state="opens"}`))
	alerts := query(`ALERTS{alertname=~"SpacetimeDB(Node|Database).*"}`)
	await(t, none, alerts)

	running.Kill()
	shop.FlipBit(30)
	await(t, `"SpacetimeDBNodeDown","alertstate":"pending"`, alerts)
	await(t, `"SpacetimeDBDatabaseFailing","alertstate":"firing"[^}]*"name":"shop"`, alerts)
	await(t, one, query(`sidenote_fault_events_total{fault=~"sidenote-node-.*",severity="critical"}`))
	shop.FlipBit(30)
	await(t, none, query(`ALERTS{alertname="SpacetimeDBDatabaseFailing"}`))
}

func TestPrometheusAlertsOnAFirstAppearance(t *testing.T) {
	t.Parallel()
	need(t, "prometheus", "--version")
	n := newNode(t)
	n.fail(t, "alpha", 1) // before any scrape, so that its series never changes
	query := startPrometheus(t, start(t, n.follow("--metrics-max-slugs", "1")...).address(t))

	alerts := query(`ALERTS{alertstate="firing"}`)
	await(t, `"SpacetimeDBError"[^}]*"fault":"alpha"[^}]*"severity":"error"`, alerts)
	n.fail(t, "gamma", 1)
	await(t, `"SpacetimeDBCritical"[^}]*"fault":"_other"`, alerts)
	n.fail(t, "unheard-of", 1)
	await(t, `"SpacetimeDBError"[^}]*"fault":"_unknown"`, alerts)
	await(t, `,"3"\]`, query("count(ALERTS)")) // a scrape that times out raises a fourth alert for a moment
	log, err := os.ReadFile(n.log)
	check(t, err)
	for expression, want := range map[string]int{
		"sidenote_read_bytes_total": len(log), "sidenote_read_lines_total": 3, "sidenote_unknown_errors_total": 1,
		"sum(sidenote_events_total)": 3, "sidenote_lag_bytes": 0, "sidenote_catalog_records": 3,
	} {
		await(t, fmt.Sprintf(`,"%d"\]`, want), query(expression))
	}
}

func TestMetricsAreWellFormedAndThoseThatRulesAndDocsName(t *testing.T) {
	t.Parallel()
	need(t, "promtool", "--version")
	n := nodetest.New(t)
	n.Publish("shop")
	n.Publish("old").Delete() // for a finding
	base := "http://" + watch(t, n, n.Start())
	await(t, "^200 OK\nok\n$", page(base+"/healthz"))
	served := await(t, `(?s)^200 OK\n(.*sidenote_database_state.*sidenote_node_up.*slug="_unknown".*)`, page(base+"/metrics"))
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(served)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	docs, err := os.ReadFile("../../docs/reference/outputs.md")
	check(t, err)
	rules, err := os.ReadFile("../../deploy/alerts.yml")
	check(t, err)
	for _, name := range regexp.MustCompile(`sidenote_\w+`).FindAllString(served+string(docs)+string(rules), -1) {
		if !strings.Contains(served, "# TYPE "+name+" ") || !strings.Contains(string(docs), "`"+name) {
			t.Errorf("%s is not both served and documented", name)
		}
	}
}

func TestAReloadChangesTheCatalogsVersion(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 1)
	p := start(t, n.follow()...)
	metrics := page("http://" + p.address(t) + "/metrics")
	const version = `sidenote_catalog_info{version="(\w+)"}`
	before := await(t, version, metrics)
	await(t, "alpha", p.stdout.String)
	appendTo(t, n.catalog, "- {slug: delta, messagePattern: the delta gadget broke, solutions: [Mend delta.]}\n")
	check(t, p.Process.Signal(syscall.SIGHUP))
	await(t, "sidenote_catalog_records 4\n", metrics)
	if after := await(t, version, metrics); after == before {
		t.Errorf("the version is still %s", after)
	}
}

func TestAGapIsCounted(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 100)
	first := start(t, n.follow()...)
	await(t, "alpha", first.stdout.String)
	check(t, first.Process.Signal(os.Interrupt))
	first.status()
	check(t, os.Truncate(n.log, 0))
	n.fail(t, "beta", 1)
	await(t, "sidenote_gaps_total 1\n", page("http://"+start(t, n.follow()...).address(t)+"/metrics"))
}
