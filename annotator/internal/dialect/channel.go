package dialect

import (
	"fmt"
	"slices"
)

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

// MarshalText gives the channel's name.
func (c Channel) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a channel's name.
func (c *Channel) UnmarshalText(text []byte) error {
	i := slices.Index(channelNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown channel %q", text)
	}
	*c = Channel(i)
	return nil
}
