# The variables come from the script `dist`.
name: sidenote
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: The sidenote authors <root@localhost>
license: MIT
description: |-
  tells what is wrong with a SpacetimeDB node, and what to do
  sidenote names the errors in a node's logs, checks the node's files, shows
  why a game is slow, sends alerts and makes backups.
  The service is neither enabled nor started by installing it.
depends:
  - libc6 (>= ${GLIBC})
  - libsystemd0 # opened at run time, to read the journal
recommends:
  - ca-certificates
contents:
  - src: ${STAGE}/usr
    dst: /usr
    type: tree
    expand: true
  - src: configs/server.yaml
    dst: /etc/sidenote/config.yaml
    type: config|noreplace
    file_info:
      mode: 0644
scripts:
  postinstall: deploy/package/postinst
  preremove: deploy/package/prerm
  postremove: deploy/package/postrm
deb:
  compression: xz
