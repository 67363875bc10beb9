package export

import (
	"strings"
	"time"

	"sidenote/annotator/internal/dialect"
)

// A Record is one line of a log, with what the store has noted about the line.
type Record struct {
	Message   string
	Time      time.Time
	LocalTime bool     // Time came without a zone
	Writer    []string // the names of the host, the container, the stream and the like
	// FromDocker marks Docker's own files, where a message without a final newline is part of a split line.
	FromDocker bool

	messageRole role // noRole until there is a message
}

// A role is what a field or a column holds. If two fields could be the message, the higher role wins.
type role uint8

const (
	noRole role = iota
	timeRole
	writerRole
	textRole
	messageRole
)

var roles = func() map[string]role {
	byName := map[string]role{}
	for role, names := range map[role]string{
		messageRole: "message log line textpayload logline logmessage logentry logs",
		textRole:    "msg text body raw content output shortmessage resultdescription",
		timeRole:    "time timestamp ts tsns date datetime dt timeunixnano timegenerated",
		writerRole: `stream container containername containerid pod podname service servicename app appname unit
			host hostname instance logstream logstreamname`,
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = role
		}
	}
	return byName
}()

// roleOf goes by the last part of a dotted name. `host.name` counts as `host`.
func roleOf(name string) role {
	name = strings.TrimSuffix(name, ".name")
	return dialect.Lookup(roles, name[strings.LastIndexByte(name, '.')+1:])
}

func (r *Record) add(field role, value string) {
	switch {
	case field == timeRole && r.Time.IsZero():
		r.Time, r.LocalTime = dialect.ParseTime(value)
	case field == writerRole:
		r.Writer = append(r.Writer, value)
	case field >= textRole && field > r.messageRole:
		r.Message, r.messageRole = value, field
	}
}

// reset also drops the borrowed strings, which would keep a huge line in memory.
func (r *Record) reset() {
	clear(r.Writer)
	*r = Record{Writer: r.Writer[:0]}
}
