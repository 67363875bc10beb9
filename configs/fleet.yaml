# One of many nodes: events go to where operators already look.
# sidenote.service reads this as /etc/sidenote/config.yaml.
#
# Each key is a flag of `sidenote follow --help`. Restart sidenote after a change.
version: 1

data-dir: /stdb/data
unit: [spacetimedb.service]

# JSON lines for a log shipper. After a crash an event may come again, with the same `id`.
# Only root can read this folder. The manual's reference/install.md has the setting for a shipper that is not root.
output: /var/log/sidenote/events.jsonl

# These tell the nodes apart. The host is this machine's name unless you give one.
# host: node-1
label:
  environment: production

# /metrics and /healthz. alerts.yml has Prometheus rules for them.
listen: 127.0.0.1:9464

# OTLP over HTTP. Reading waits while the receiver is down.
# otlp-endpoint: http://localhost:4318

# Notifications for Discord, Slack or any receiver of JSON. The URL is a secret, so put
# SIDENOTE_WEBHOOK=URL in /etc/sidenote/webhook.env, and let only root read that file.
# webhook-min-severity: critical
