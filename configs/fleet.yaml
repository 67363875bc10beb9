# One node of a fleet: sidenote follow --config fleet.yaml
# docs/fleets.md explains each key. Remove those of outputs that you do not use.
version: 1
label:
  deployment.environment.name: production

# Prometheus metrics and /healthz, without a password.
listen: 127.0.0.1:9464
metrics-max-slugs: 200

# Reading waits while this receiver is down, so turn it on once there is one.
# otlp-endpoint: http://127.0.0.1:4318

# The URL is a secret. Set SIDENOTE_WEBHOOK, or write it here and make this file private.
# webhook: https://discord.com/api/webhooks/ID/TOKEN
webhook-min-severity: error
webhook-interval: 5m
