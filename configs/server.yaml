# One node under systemd, set up as in SpacetimeDB's self-hosting guide.
# sidenote.service reads this as /etc/sidenote/config.yaml. To see the events:
#
#   journalctl -x -p warning -t sidenote
#
# `sidenote report` and `sidenote check` take the sources, names and catalogs from it too.
# Each key is a flag of `sidenote follow --help`. Restart sidenote after a change.
version: 1

# The node's log and every module's.
data-dir: /stdb/data

# Panics, failed starts and OOM kills are only in the journal. No entry comes twice.
unit: [spacetimedb.service]

# Only if the node's command line has no --listen-addr, or it runs in a container.
# node-url: http://127.0.0.1:3000

# Where `sidenote backup` and sidenote-backup.timer keep backups, best on another disk, and how many.
# `sidenote check` and the metrics then give the age of the newest sound one.
# backup-dir: /mnt/backups/spacetimedb
# keep: 7

# Write events to the journal, with their true priority.
journal-out: true

# Also write them as JSON lines. The service may write only in this folder.
# output: /var/log/sidenote/events.jsonl

# Only for a first start. `start` also annotates what the logs already hold.
from: end

# Names come from the node's files. These replace them.
# database-name:
#   c200000000000000000000000000000000000000000000000000000000000000: chat

# Slugs or faults that are no problem here.
# mute: [tableid-table-id-does-not-exist]

# Records of your own, a file or a folder. `systemctl reload sidenote` reloads them.
# catalog: [/etc/sidenote/records]
