# Run with: promtool test rules deploy/alerts_test.yml
# An alert test without exp_alerts expects none.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: an outage is one alert, which ends when the node is back
    interval: 1m
    input_series:
      - series: sidenote_node_up{job="nodes",instance="a"}
        values: 1x4 0x4 1x30
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="sidenote-node-down",severity="critical"}
        values: _x5 290x35
      - series: sidenote_fault_events_total{job="nodes",instance="a",fault="sidenote-node-down",severity="critical"}
        values: _x5 1x35
    alert_rule_test:
      - {eval_time: 5m, alertname: SpacetimeDBNodeDown}
      - eval_time: 6m
        alertname: SpacetimeDBNodeDown
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: critical}
            exp_annotations:
              summary: The node is down or does not answer on a
              description: Run `sidenote report` on that machine.
      - {eval_time: 6m, alertname: SpacetimeDBCritical}
      - {eval_time: 6m, alertname: SpacetimeDBNodeRestarted}
      - {eval_time: 10m, alertname: SpacetimeDBNodeDown}
      - {eval_time: 10m, alertname: SpacetimeDBCritical}
      - {eval_time: 10m, alertname: SpacetimeDBCrashLoop}
      - eval_time: 10m
        alertname: SpacetimeDBNodeRestarted
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, fault: sidenote-node-down, severity: warning}
            exp_annotations:
              summary: The node ended on a with no sign of an orderly stop, and is back
              description: Run `sidenote report` on that machine.
      - {eval_time: 20m, alertname: SpacetimeDBNodeRestarted}

  - name: a frozen game fires at once and ends with the freeze, and a slow one must last
    interval: 1m
    input_series:
      - series: sidenote_findings{job="nodes",instance="a",slug="check-database-frozen",severity="critical",database="c201",name="shop"}
        values: _ 1 stale
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="database-frozen",severity="critical"}
        values: _ 50x10
      - series: sidenote_findings{job="nodes",instance="a",slug="check-reducer-slow",severity="warning",database="c202"}
        values: _ 1x10
    alert_rule_test:
      - eval_time: 1m
        alertname: SpacetimeDBGameInTrouble
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, slug: check-database-frozen, severity: critical, database: c201, name: shop}
            exp_annotations:
              summary: check-database-frozen in shop on a
              description: Run `sidenote top` on that machine.
      - {eval_time: 2m, alertname: SpacetimeDBGameInTrouble}
      - {eval_time: 2m, alertname: SpacetimeDBCritical}
      - eval_time: 3m
        alertname: SpacetimeDBGameInTrouble
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, slug: check-reducer-slow, severity: warning, database: c202}
            exp_annotations:
              summary: check-reducer-slow in c202 on a
              description: Run `sidenote top` on that machine.

  - name: a node without any sound backup
    interval: 1m
    input_series:
      - series: sidenote_backup_age_seconds{job="nodes",instance="a"}
        values: Inf+0x70
      - series: sidenote_backup_age_seconds{job="nodes",instance="b"}
        values: 90000+60x70
    alert_rule_test:
      - eval_time: 61m
        alertname: SpacetimeDBBackupOld
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: warning}
            exp_annotations:
              summary: No sound backup has been made for two days on a

  - name: a crash loop fires though each scrape finds the node up, and stops in good order do not
    interval: 1m
    input_series:
      - series: sidenote_node_up{job="nodes",instance="a"}
        values: 1x40
      - series: sidenote_fault_events_total{job="nodes",instance="a",fault="sidenote-node-down",severity="critical"}
        values: 1 2 3x38
      - series: sidenote_fault_events_total{job="nodes",instance="b",fault="sidenote-node-down",severity="info"}
        values: 1+1x40
    alert_rule_test:
      - eval_time: 2m
        alertname: SpacetimeDBCrashLoop
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, fault: sidenote-node-down, severity: critical}
            exp_annotations:
              summary: The node keeps ending on a
              description: Run `sidenote report` on that machine.
      - {eval_time: 20m, alertname: SpacetimeDBCrashLoop}

  - name: a database fires by its name, or else its identity, until it opens
    interval: 1m
    input_series:
      - series: sidenote_database_state{job="nodes",instance="a",database="c201",name="shop",state="at-risk"}
        values: 1 stale
      - series: sidenote_database_state{job="nodes",instance="a",database="c201",name="shop",state="failing"}
        values: _ 1 stale
      - series: sidenote_database_state{job="nodes",instance="a",database="c201",name="shop",state="opens"}
        values: _ _ 1
      - series: sidenote_database_state{job="nodes",instance="a",database="c202",state="empty"}
        values: _ 1 stale
      - series: sidenote_database_state{job="nodes",instance="a",database="c203",state="unknown"}
        values: 1 1 1
    alert_rule_test:
      - {eval_time: 0m, alertname: SpacetimeDBDatabaseFailing}
      - eval_time: 0m
        alertname: SpacetimeDBDatabaseAtRisk
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, database: c201, name: shop, severity: critical}
            exp_annotations:
              summary: shop would not survive a restart on a
              description: Do not restart the node. Run `sidenote check` on that machine.
      - eval_time: 1m
        alertname: SpacetimeDBDatabaseFailing
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, database: c201, name: shop, severity: critical}
            exp_annotations:
              summary: shop does not open with its data on a
              description: Run `sidenote check` on that machine before you start or restart the node.
          - exp_labels: {job: nodes, instance: a, database: c202, severity: critical}
            exp_annotations:
              summary: c202 does not open with its data on a
              description: Run `sidenote check` on that machine before you start or restart the node.
      - {eval_time: 2m, alertname: SpacetimeDBDatabaseFailing}
      - {eval_time: 2m, alertname: SpacetimeDBDatabaseAtRisk}

  - name: a single error fires in the first scrape of its series, and ends after 15 minutes
    interval: 1m
    input_series:
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="no-such-table",severity="error"}
        values: _x30 1790x30
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="slow-client",severity="warning"}
        values: _x30 1790x30
    alert_rule_test:
      - {eval_time: 29m, alertname: SpacetimeDBError}
      - eval_time: 30m
        alertname: SpacetimeDBError
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, fault: no-such-table, severity: error}
            exp_annotations:
              summary: no-such-table on a
              description: Run `sidenote report` on that machine.
      - {eval_time: 30m, alertname: SpacetimeDBCritical}
      - {eval_time: 45m, alertname: SpacetimeDBError}

  - name: an error fires again when it comes back, and stays when sidenote restarts
    interval: 1m
    input_series:
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="disk-full",severity="critical"}
        values: 0x29 1790 stale
    alert_rule_test:
      - {eval_time: 29m, alertname: SpacetimeDBCritical}
      - eval_time: 40m
        alertname: SpacetimeDBCritical
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, fault: disk-full, severity: critical}
            exp_annotations:
              summary: disk-full on a
              description: Run `sidenote report` on that machine.

  - name: the first error past the slug cap fires, and so does the first unknown one
    interval: 1m
    input_series:
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="_other",severity="critical"}
        values: _x30 1790
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="_unknown",severity="error"}
        values: _x30 1790
    alert_rule_test:
      - eval_time: 30m
        alertname: SpacetimeDBCritical
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, fault: _other, severity: critical}
            exp_annotations:
              summary: _other on a
              description: Its slug is past --metrics-max-slugs. Run `sidenote report` on that machine.
      - eval_time: 30m
        alertname: SpacetimeDBError
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, fault: _unknown, severity: error}
            exp_annotations:
              summary: _unknown on a
              description: No record matches it. Run `sidenote report` on that machine.

  - name: a missed scrape does not bring an old error back
    interval: 1m
    input_series:
      - series: sidenote_fault_last_seen_timestamp_seconds{job="nodes",instance="a",fault="no-such-table",severity="error"}
        values: 0x10 stale _x30 0x10
    alert_rule_test:
      - {eval_time: 45m, alertname: SpacetimeDBError}

  - name: gaps and drops fire when they came before the first scrape, and when they grow
    interval: 1m
    input_series:
      - series: sidenote_start_time_seconds{job="nodes",instance="a"}
        values: 0x40
      - series: sidenote_gaps_total{job="nodes",instance="a"}
        values: 1x29 2x10
      - series: sidenote_sink_dropped_events_total{job="nodes",instance="a",sink="webhook"}
        values: 1x29 2x10
      - series: sidenote_sink_dropped_events_total{job="nodes",instance="a",sink="otlp"}
        values: 0x40
    alert_rule_test:
      - eval_time: 0m
        alertname: SidenoteGap
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: warning}
            exp_annotations:
              summary: Log lines were lost before sidenote could read them on a
      - eval_time: 0m
        alertname: SidenoteDroppedEvents
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, sink: webhook, severity: warning}
            exp_annotations:
              summary: sidenote's webhook dropped events on a
      - {eval_time: 20m, alertname: SidenoteGap}
      - {eval_time: 20m, alertname: SidenoteDroppedEvents}
      - eval_time: 30m
        alertname: SidenoteGap
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: warning}
            exp_annotations:
              summary: Log lines were lost before sidenote could read them on a
      - eval_time: 30m
        alertname: SidenoteDroppedEvents
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, sink: webhook, severity: warning}
            exp_annotations:
              summary: sidenote's webhook dropped events on a

  - name: only sidenote's own targets are missed
    interval: 1m
    input_series:
      - series: sidenote_start_time_seconds{job="nodes",instance="a"}
        values: 0x4 stale
      - series: up{job="nodes",instance="a"}
        values: 1x4 0x30
      - series: up{job="web",instance="b"}
        values: 0x35
    alert_rule_test:
      - {eval_time: 6m, alertname: SidenoteDown}
      - eval_time: 30m
        alertname: SidenoteDown
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: error}
            exp_annotations:
              summary: sidenote does not answer on a

  - name: a full disk fires at once, and the trouble that follows once it lasts
    interval: 1m
    input_series:
      - series: sidenote_disk_full{job="nodes",instance="a"}
        values: 0 1x10
      - series: sidenote_sink_failing{job="nodes",instance="a",sink="output"}
        values: 0 1x10
      - series: sidenote_blocked_seconds{job="nodes",instance="a"}
        values: 0+60x10
      - series: sidenote_lag_bytes{job="nodes",instance="a"}
        values: 0+20000000x10
    alert_rule_test:
      - {eval_time: 0m, alertname: SpacetimeDBDiskFull}
      - eval_time: 1m
        alertname: SpacetimeDBDiskFull
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: critical}
            exp_annotations:
              summary: A disk is full on a
              description: The node may have stopped without a word in its logs. /healthz names the folder.
      - {eval_time: 2m, alertname: SidenoteSinkFailing}
      - {eval_time: 2m, alertname: SidenoteBlocked}
      - {eval_time: 5m, alertname: SidenoteLagging}
      - eval_time: 3m
        alertname: SidenoteSinkFailing
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, sink: output, severity: warning}
            exp_annotations:
              summary: sidenote's output is failing on a
      - eval_time: 3m
        alertname: SidenoteBlocked
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: error}
            exp_annotations:
              summary: sidenote reads nothing on a, since its output takes no events
      - eval_time: 6m
        alertname: SidenoteLagging
        exp_alerts:
          - exp_labels: {job: nodes, instance: a, severity: warning}
            exp_annotations:
              summary: sidenote is behind its logs on a
