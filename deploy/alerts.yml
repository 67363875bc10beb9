# Prometheus alert rules for `sidenote follow --listen`. The manual's reference/outputs.md lists the metrics.
# After a change in the checkout, run `promtool test rules deploy/alerts_test.yml`.
#
# increase() cannot see a series' first value, so it misses an error's first
# appearance. The rules for errors use the time of the latest event instead, and
# those for other counters also look at a process that has just started.
groups:
  - name: spacetimedb
    rules:
      - alert: SpacetimeDBNodeDown
        expr: sidenote_node_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The node is down or does not answer on {{ $labels.instance }}"
          description: &run-report Run `sidenote report` on that machine.

      # These two are for a node that is back before SpacetimeDBNodeDown fires. A stop in good order is not critical,
      # but one by SIGTERM is known as such only with --unit.
      - alert: SpacetimeDBNodeRestarted
        expr: >-
          time() - max_over_time(
            sidenote_fault_last_seen_timestamp_seconds{fault="sidenote-node-down", severity="critical"}[15m]) < 900
          and on (job, instance) sidenote_node_up == 1
        labels:
          severity: warning
        annotations:
          summary: "The node ended on {{ $labels.instance }} with no sign of an orderly stop, and is back"
          description: *run-report

      - alert: SpacetimeDBCrashLoop
        expr: increase(sidenote_fault_events_total{fault="sidenote-node-down", severity="critical"}[15m]) >= 2
        labels:
          severity: critical
        annotations:
          summary: "The node keeps ending on {{ $labels.instance }}"
          description: *run-report

      # One alert for both states, so that a change between them does not end it.
      - alert: SpacetimeDBDatabaseFailing
        expr: max without (state) (sidenote_database_state{state=~"failing|empty"}) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ or $labels.name $labels.database }} does not open with its data on {{ $labels.instance }}"
          description: Run `sidenote check` on that machine before you start or restart the node.

      - alert: SpacetimeDBDatabaseAtRisk
        expr: max without (state) (sidenote_database_state{state="at-risk"}) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ or $labels.name $labels.database }} would not survive a restart on {{ $labels.instance }}"
          description: Do not restart the node. Run `sidenote check` on that machine.

      # The series' own label gives the severity. A warning must last for two minutes.
      - alert: SpacetimeDBGameInTrouble
        expr: >-
          sidenote_findings{slug=~"check-(database-frozen|schedule-stopped)"}
          or sidenote_findings{slug=~"check-(reducer-slow|subscription-unindexed|table-growing|memory-growing)"}
            and sidenote_findings offset 2m
        annotations:
          summary: "{{ $labels.slug }} in {{ or $labels.name $labels.database }} on {{ $labels.instance }}"
          description: Run `sidenote top` on that machine.

      # This rule and the next fire for each fault, from its first event until 15 minutes after its last. Route and
      # silence them by their `fault` label. They leave out the faults of the rules above, which end when the fault does.
      - alert: SpacetimeDBCritical
        expr: >-
          time() - max_over_time(sidenote_fault_last_seen_timestamp_seconds{severity="critical",
            fault!~"sidenote-(node-down|node-not-responding|database-failing)|database-frozen"}[15m]) < 900
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.fault }} on {{ $labels.instance }}"
          description: &what-to-do >-
            {{ if eq $labels.fault "_unknown" }}No record matches it. {{ end }}
            {{- if eq $labels.fault "_other" }}Its slug is past --metrics-max-slugs. {{ end -}}
            Run `sidenote report` on that machine.

      # Prometheus copies the series' own label, so this has severity="error".
      - alert: SpacetimeDBError
        expr: >-
          time() - max_over_time(
            sidenote_fault_last_seen_timestamp_seconds{severity="error", fault!="schedule-stopped"}[15m]) < 900
        annotations:
          summary: "{{ $labels.fault }} on {{ $labels.instance }}"
          description: *what-to-do

      - alert: SpacetimeDBBackupOld
        expr: sidenote_backup_age_seconds > 2 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "No sound backup has been made for two days on {{ $labels.instance }}"

      - alert: SpacetimeDBDiskFull
        expr: sidenote_disk_full == 1
        labels:
          severity: critical
        annotations:
          summary: "A disk is full on {{ $labels.instance }}"
          description: The node may have stopped without a word in its logs. /healthz names the folder.

  - name: sidenote
    rules:
      # Only of targets that have been sidenote, whatever their job is called.
      - alert: SidenoteDown
        expr: up == 0 and on (job, instance) last_over_time(sidenote_start_time_seconds[1d])
        for: 2m
        labels:
          severity: error
        annotations:
          summary: "sidenote does not answer on {{ $labels.instance }}"

      - alert: SidenoteBlocked
        expr: sidenote_blocked_seconds > 120
        labels:
          severity: error
        annotations:
          summary: "sidenote reads nothing on {{ $labels.instance }}, since its output takes no events"

      - alert: SidenoteSinkFailing
        expr: sidenote_sink_failing == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "sidenote's {{ $labels.sink }} is failing on {{ $labels.instance }}"

      - alert: SidenoteDroppedEvents
        expr: >-
          increase(sidenote_sink_dropped_events_total[15m]) > 0
          or (sidenote_sink_dropped_events_total > 0 and ignoring (sink) time() - sidenote_start_time_seconds < 900)
        labels:
          severity: warning
        annotations:
          summary: "sidenote's {{ $labels.sink }} dropped events on {{ $labels.instance }}"

      - alert: SidenoteGap
        expr: >-
          increase(sidenote_gaps_total[15m]) > 0
          or (sidenote_gaps_total > 0 and time() - sidenote_start_time_seconds < 900)
        labels:
          severity: warning
        annotations:
          summary: "Log lines were lost before sidenote could read them on {{ $labels.instance }}"

      - alert: SidenoteLagging
        expr: sidenote_lag_bytes > 16 * 1024 * 1024
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "sidenote is behind its logs on {{ $labels.instance }}"
