package dialect

// A Channel is one of a node's outputs. Package annotator describes them.
type Channel uint8

// The channels.
const (
	UnknownChannel Channel = iota
	NodeLog
	ModuleLog
	Stderr
	Console
)

var channelNames = []string{"unknown", "node-log", "module-log", "stderr", "console"}

func (c Channel) String() string { return channelNames[c] }
