package annotator

import (
	"time"

	"sidenote/annotator/internal/dialect"
)

// CopyDelay is how far apart one entry's times may be on stdout and in the node's
// log file. The node writes to stdout first, and takes the time anew for the file.
const CopyDelay = 100 * time.Millisecond

// A Channel says which of a node's outputs a stream is, and so what it can hold.
// A source that knows sets it in [StreamInfo].
type Channel = dialect.Channel

// The channels.
const (
	// UnknownChannel is the zero value. Only here does the text decide what an entry is.
	UnknownChannel = dialect.UnknownChannel
	// NodeLog is the node's log file, and ModuleLog a module's. Neither ever holds
	// a crash, a failed start or an event of sidenote's.
	NodeLog   = dialect.NodeLog
	ModuleLog = dialect.ModuleLog
	// Stderr is the node's stderr, where `Error:` is a failed start.
	Stderr = dialect.Stderr
	// Console mixes the node's stdout and stderr.
	Console = dialect.Console
)
