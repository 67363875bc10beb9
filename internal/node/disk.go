package node

import "sidenote/internal/diskspace"

// A Disk is the room on the file system of a data directory.
type Disk = diskspace.Space
