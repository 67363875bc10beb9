# While you write a module: errors and their fixes in a terminal, beside `spacetime start`.
#
#   sidenote follow --config configs/development.yaml
#
# Each key is a flag of `sidenote follow --help`, and the command line wins.
version: 1

# With no source named, sidenote finds the local node. Name it if there are several.
# data-dir: /home/me/.local/share/spacetime/data

format: pretty

# Leave out what a healthy node also logs, such as a client that left abruptly.
min-severity: warning

# Names come from the node's files. These replace them.
# database-name:
#   c200000000000000000000000000000000000000000000000000000000000000: chat

# Records for your module's own errors. SIGHUP reloads them.
# catalog: [configs/records.yaml]
