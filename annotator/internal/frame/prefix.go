package frame

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// unwrapPrefix removes what Kubernetes, Compose, `docker logs -t` or `journalctl` put before a line.
func (f *Framer) unwrapPrefix(l *line) bool {
	more := false
	switch {
	case cutCRI(l, &more), f.cutCompose(l), cutPod(l), cutDockerTime(l):
	case cutSyslog(l):
		if strings.HasPrefix(l.lane, ownIdentifier+"[") {
			return true
		}
		f.shortLane = append(f.shortLane[:0], l.lane...)
	case len(f.shortLane) > 0 && strings.HasPrefix(l.text, " "): // a later line of the same journal record
		l.lane = dialect.View(f.shortLane)
	default:
		return false
	}
	if l.lane != "stdout" && l.lane != "stderr" {
		l.Writer, _, _ = strings.Cut(l.lane, "[") // the same across restarts
	}
	f.rejoin(l, more)
	return true
}

// cutCRI reads `TIME stdout|stderr F|P TEXT`, where P says that the line goes on.
func cutCRI(l *line, more *bool) bool {
	stamp, rest := dialect.CutStamp(l.text)
	if stamp == "" || !strings.HasPrefix(rest, " stdout ") && !strings.HasPrefix(rest, " stderr ") {
		return false
	}
	stream, rest, _ := strings.Cut(rest[1:], " ")
	if strings.HasPrefix(rest, "P") {
		rest += l.trimmed
	}
	tag, text, _ := strings.Cut(rest, " ")
	if tag != "F" && tag != "P" {
		return false
	}
	l.text, l.lane, l.Time, *more = text, stream, dialect.ParseStamp(stamp), tag == "P"
	return true
}

// cutDockerTime reads a time with nine decimals, which no node writes.
func cutDockerTime(l *line) bool {
	stamp, rest := dialect.CutStamp(l.text)
	nineDecimals := len(stamp) >= len("2006-01-02T15:04:05.000000000Z") && strings.Trim(stamp[20:29], digits) == ""
	if !nineDecimals || rest != "" && rest[0] != ' ' {
		return false
	}
	l.text, l.Time = strings.TrimPrefix(rest, " "), dialect.ParseStamp(stamp)
	return true
}

// cutPod reads `[pod/NAME/CONTAINER] TEXT`, from `kubectl logs --prefix`.
func cutPod(l *line) bool {
	if !strings.HasPrefix(l.text, "[pod/") {
		return false
	}
	pod, text, closed := strings.Cut(l.text[1:], "]")
	if closed {
		l.text, l.lane = strings.TrimPrefix(text, " "), pod
		cutDockerTime(l)
	}
	return closed
}

const digits = "0123456789"

// cutCompose reads `NAME  | TEXT`. Tables look the same, so the name must end in
// a container's number, or have stood before the start of an entry.
func (f *Framer) cutCompose(l *line) bool {
	name, rest, _ := strings.Cut(l.text, " ")
	rest, piped := strings.CutPrefix(strings.TrimLeft(rest, " "), "|")
	if !piped || name == "" || !isLetter(name[0]) || rest != "" && rest[0] != ' ' {
		return false
	}
	inner := *l
	inner.text, inner.lane = strings.TrimPrefix(rest, " "), name
	timed := cutDockerTime(&inner)
	stem := strings.TrimRight(name, digits)
	numbered := stem != name && (strings.HasSuffix(stem, "-") || strings.HasSuffix(stem, "_"))
	if !numbered && !timed && !slices.Contains(f.composeNames, name) {
		if _, _, starts := classify(inner.text); !starts {
			return false
		}
		if len(f.composeNames) < maxLanes {
			f.composeNames = append(f.composeNames, strings.Clone(name))
		}
	}
	*l = inner
	return true
}

// cutSyslog reads `TIME [HOST] NAME[PID]: TEXT`. A time such as `Dec 25 07:57:21`
// has neither year nor zone, and `Fri 2026-12-25 07:57:21 CET` no offset, so they give the line none.
func cutSyslog(l *line) bool {
	stamp, rest := dialect.CutStamp(l.text)
	if full, afterFull := dialect.CutStamp(l.text[min(len("Fri "), len(l.text)):]); full != "" && l.text[3] == ' ' {
		var zone string
		zone, rest, _ = strings.Cut(strings.TrimPrefix(afterFull, " "), " ")
		if zone == "UTC" {
			stamp = full
		}
	} else if stamp == "" {
		month, afterMonth, _ := strings.Cut(l.text, " ")
		day, afterDay, _ := strings.Cut(strings.TrimPrefix(afterMonth, " "), " ")
		clock, _, _ := strings.Cut(afterDay, " ")
		isDay := month != "" && len(month) <= 8 && day != "" && strings.Trim(day, digits) == ""
		if !isDay || len(clock) < 8 || clock[2] != ':' || clock[5] != ':' {
			return false
		}
		rest = afterDay[len(clock):]
	}
	for range 2 {
		var word string
		word, rest, _ = strings.Cut(strings.TrimPrefix(rest, " "), " ")
		if writer, ok := strings.CutSuffix(word, ":"); ok {
			l.text, l.lane, l.Time = rest, writer, dialect.ParseStamp(stamp)
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
