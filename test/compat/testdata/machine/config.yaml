# The test puts a server of its own in the place of RECEIVER.
version: 1
data-dir: /stdb/data
file: [/stdb/extra/*.log]
unit: [spacetimedb.service]
identifier: spacetime
journal-dir: /stdb/journal
state: /stdb/state
from: start
catalog: [records.yaml]
no-builtin: no
engine: go
emit: problems
min-severity: info
mute: [disk-full]
database-name:
  c20058ecb87398f4b106b8e4c0892022d56966db52a2022ca9b8b61f428b3241: arena
Host: db1
label:
  zone: a
no_redact: false
output: "-"
format: json
journal-out: false
listen: 127.0.0.1:0
metrics-max-slugs: 50
otlp-endpoint: RECEIVER
webhook: RECEIVER
webhook-format: json
webhook-min-severity: critical
webhook-interval: 10m
top: 3
