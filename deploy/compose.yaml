# A node with sidenote beside it:
#   docker compose -f deploy/compose.yaml up -d
#   docker compose -f deploy/compose.yaml logs -f sidenote
name: spacetimedb

services:
  # The folder of the keys must exist before sidenote's container can mask it.
  prepare:
    image: clockworklabs/spacetime
    entrypoint: [mkdir, -p, /home/spacetime/.config]
    volumes:
      - node:/home/spacetime
    network_mode: none

  node:
    image: clockworklabs/spacetime
    # Panics and failed starts go only to stderr, so it is copied to a file for sidenote.
    # The shell passes signals on and outlives the copier: a container ends with its first
    # process, which would cut off the node's last words. The traps come before the node, so
    # that an early signal cannot end the shell alone. Compose reads $$ as $.
    entrypoint:
      - bash
      - -c
      - |
        exec 3> >(trap '' INT TERM; exec tee -p -a "$$HOME/stderr.log" >&2)
        copier=$$!
        trap 'kill -INT $$!' INT
        trap 'kill -TERM $$!' TERM
        env --default-signal spacetime "$$@" 2>&3 3>&- &
        exec 3>&-
        while kill -0 $$copier 2>/dev/null; do wait $$copier; done
        wait $$!
      - node
    command: [start]
    stop_signal: SIGINT # the one on which the node shuts down in order
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      # The whole home, with the data and the keys: a volume at a path that the image lacks would be root's.
      - node:/home/spacetime
    depends_on:
      prepare: {condition: service_completed_successfully}
    restart: unless-stopped

  sidenote:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - follow
      - --data-dir=/node/.local/share/spacetime/data
      - --stderr=/node/stderr.log
      # The node's process is not visible from here, so only a ping tells whether it is up.
      - --node-url=http://node:3000
      - --from=start
      - --host=node
    volumes:
      - node:/node:ro,nocopy
      - state:/var/lib/sidenote
    tmpfs:
      - /node/.config:ro,mode=0000 # hides the node's keys
    depends_on: [node]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  node:
  state:
