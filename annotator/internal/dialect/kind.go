// Package dialect knows the shapes in which a node, its modules and its tools
// write entries.
package dialect

import (
	"strings"

	"sidenote/internal/cues"
	"sidenote/internal/text"
)

// A Kind is the shape of an entry, told from its first line.
type Kind uint8

// The kinds.
const (
	Plain       Kind = iota // no header at all
	Banner                  // the box and the version that a starting node prints
	Node                    // the node's log
	Frame                   // a trap's frame, cut off from its trap
	ModuleText              // `spacetime logs`
	ModuleJSON              // a module's log file
	Crash                   // a panic or a fatal error, on stderr
	Failure                 // `Error:` on stderr
	FailedStart             // `Error:` on a node's stderr
	UnitStop                // systemd's message that the node has stopped in good order
	Own                     // one of sidenote's events
	Withheld                // a journal record that came without its message
	SpreadJSON              // JSON whose records cannot be read
)

// HoldsAnyLine reports whether every line without a header continues an entry of this kind.
func (k Kind) HoldsAnyLine() bool {
	return k == Node || k == ModuleText || k == Crash || k == Failure || k == FailedStart
}

// Classify looks at the start of a line. With starts, the line begins an entry in any context.
// Of JSON, it knows only a module's records as a node writes them: [ClassifyJSON] knows the rest.
func Classify(line string) (kind Kind, level Level, starts bool) {
	if strings.HasPrefix(line, "{") {
		if level = ModuleJSONLevel(line); level != 0 {
			return ModuleJSON, level, true
		}
		return Plain, 0, false
	}
	stamp, level, rest := cutStampAndLevel(line)
	switch {
	case level != 0 && strings.HasPrefix(rest, ":"):
		return ModuleText, level, true
	case level != 0 && strings.HasPrefix(rest, " ") && (stamp != "" || parseNode(line).File != ""):
		return Node, level, true
	case opensCrash(line):
		return Crash, Panic, true
	case strings.HasPrefix(line, "Error: "), line == "Error:", strings.HasPrefix(line, "error: "),
		strings.HasPrefix(line, "error[E"):
		return Failure, Error, true
	case OpensBanner(line), cues.Version.Starts(line):
		return Banner, 0, true
	}
	// What systemd says about the unit, among the unit's own lines in `journalctl -o cat`.
	unit, _ := CutUnit(line)
	return Plain, 0, unit != ""
}

// OpensBanner reports whether a line is the top of the box that a starting node prints.
func OpensBanner(line string) bool { return strings.HasPrefix(line, "┌─") }

// UsualUnit is the unit of SpacetimeDB's guide to self-hosting.
const UsualUnit = "spacetimedb.service"

// CutUnit gives the unit that a line of systemd's is about, or "", and whether
// the unit has stopped in good order. A node that gets SIGTERM logs nothing itself.
func CutUnit(line string) (unit string, stopped bool) {
	word, rest, _ := strings.Cut(line, " ")
	if !strings.HasSuffix(word, ".service:") {
		return "", false
	}
	return word[:len(word)-1], rest == "Deactivated successfully." || rest == "Succeeded."
}

// MayBeOwn reports whether a plain line can be part of sidenote's output: a
// diagnostic, or the start or the end of a torn event.
func MayBeOwn(line string) bool {
	return strings.HasPrefix(line, "sidenote: ") || strings.HasPrefix(line, "{") || strings.HasSuffix(line, `"}`)
}

// levelEnd is where the level ends in a line of the node's log.
const levelEnd = nodeStampLength + len(" ERROR")

// NodeLevel gives the level of a line that starts exactly like a line of a node's log, or else 0.
func NodeLevel(line string) Level {
	if len(line) <= levelEnd || !hasNodeStamp(line) || line[nodeStampLength] != ' ' || line[levelEnd] != ' ' {
		return 0
	}
	switch line[nodeStampLength+1 : levelEnd] {
	case "DEBUG":
		return Debug
	case " INFO":
		return Info
	case " WARN":
		return Warn
	case "ERROR":
		return Error
	}
	return 0
}

func opensCrash(line string) bool {
	if text := trimSpaces(line); strings.HasPrefix(text, "thread '") {
		return strings.Contains(text, " panicked at") || strings.HasSuffix(text, " has overflowed its stack")
	}
	return strings.HasPrefix(line, "memory allocation of ") || strings.HasPrefix(line, "<--- Last few GCs") ||
		MayContinueCrash(line)
}

// MayContinueCrash reports whether a line continues an open crash. With no open crash, the line starts one.
func MayContinueCrash(line string) bool {
	return strings.HasPrefix(line, "# Fatal ") || strings.HasPrefix(line, "fatal runtime error: ")
}

// ContinuesPlain reports whether a line continues an entry that has no header.
// Other lines of plain text are entries of their own.
func ContinuesPlain(line string) bool {
	return line == "" || line[0] == ' ' || line[0] == '\t' || strings.HasPrefix(line, "Caused by:") ||
		strings.HasPrefix(line, "│") || strings.HasPrefix(line, "└")
}

// CutPrompt splits a line in which an error follows a question that nobody answered.
func CutPrompt(line string) (prompt, rest string, found bool) {
	const ending = "[y/N] "
	before, _, found := strings.Cut(line, ending+"Error: ")
	if !found {
		return "", line, false
	}
	return line[:len(before)+len(ending)-1], line[len(before)+len(ending):], true
}

// FrameOf gives the message of a node's line if the message is one frame of a trap.
func FrameOf(line string) (frame string, ok bool) {
	if strings.IndexByte(line, '#') < 0 {
		return "", false
	}
	frame = parseNode(line).Message
	return frame, cues.Frame.Starts(trimSpaces(frame))
}

// IsTrap reports whether a node's entry is a trap, which frames may follow.
func IsTrap(entry string) bool {
	first, _, _ := strings.Cut(entry, "\n")
	return cues.Trap.In(first)
}

// TrappedFunction reads `reducer "join" runtime error: ...`, and the same of a view or a procedure.
func TrappedFunction(message string) (name string, ok bool) {
	kind, rest, _ := strings.Cut(message[:min(len(message), 512)], " ")
	if !strings.HasPrefix(rest, `"`) {
		return "", false
	}
	name, rest, _ = strings.Cut(rest[1:], `"`)
	if !cues.Trap.Starts(rest) || !text.IsName(kind) || strings.Contains(name, "\n") {
		return "", false
	}
	return name, true
}
