- slug: widget-jammed
  messagePattern: widget (?P<number>\d+) jammed
  severity: error
  solutions: [Oil the widget.]
- slug: belt-snapped
  messagePattern: the belt snapped
  severity: critical
  solutions: []
- slug: cog-worn
  messagePattern: a cog is worn
  severity: warning
  fixedIn: 2.9.0
  solutions: [Replace the cog.]
