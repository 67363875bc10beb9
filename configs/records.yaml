# Records of your own: sidenote replay --catalog records.yaml

# One of your module's errors.
- slug: not-enough-gold
  messagePattern: (?P<player>\w+) cannot afford (?P<item>.+)
  severity: info
  documentation: A player tried to buy something without the gold for it.
  solutions:
    - Nothing needs doing, unless the shop still offers `{{item}}` to players who cannot pay.
  examples:
    - ash cannot afford a dragon
  generic: false

# Without a pattern, a record changes the built-in one of its slug.
- slug: disk-full
  solutions:
    - Grow the data volume as our runbook says, then restart the node.
