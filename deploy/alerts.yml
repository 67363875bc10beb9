# Prometheus alert rules for `sidenote follow --listen`. docs/fleets.md explains them.
#
# increase() cannot see a series' first value, so it misses an error's first
# appearance. The rules for errors use the time of the latest event instead, and
# those for other counters also look at a process that has just started.
groups:
  - name: spacetimedb
    rules:
      - alert: SpacetimeDBCritical
        expr: time() - max_over_time(sidenote_slug_last_seen_timestamp_seconds{severity="critical"}[15m]) < 900
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.slug }} on {{ $labels.instance }}"
          description: &what-to-do >-
            {{ if eq $labels.slug "_unknown" }}No record matches it. Run `sidenote report` on that machine.
            {{- else if eq $labels.slug "_other" }}Its slug is past --metrics-max-slugs. Run `sidenote report` on that machine.
            {{- else }}Run `sidenote explain` with the slug for the fix.{{ end }}

      # Prometheus copies the series' own label, so this has severity="error".
      - alert: SpacetimeDBError
        expr: time() - max_over_time(sidenote_slug_last_seen_timestamp_seconds{severity="error"}[15m]) < 900
        annotations:
          summary: "{{ $labels.slug }} on {{ $labels.instance }}"
          description: *what-to-do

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
