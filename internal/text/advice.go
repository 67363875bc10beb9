package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxQuoted bounds a value that advice quotes, in characters.
const maxQuoted = 80

// Advice is a piece of advice, split where it quotes values.
type Advice []advicePart

// An advicePart is some words, and the name of the value that follows them, if one does.
type advicePart struct{ words, name string }

// ParseAdvice finds each `{{name}}`. A placeholder that shares a code span with other text becomes `<name>`.
func ParseAdvice(advice string) (parts Advice) {
	words := ""
	for inCode := false; ; {
		before, after, opened := strings.Cut(advice, "{{")
		name, rest, closed := strings.Cut(after, "}}")
		if !opened || !closed {
			return append(parts, advicePart{words: words + advice})
		}
		inCode = inCode != (strings.Count(before, "`")%2 == 1)
		alone := strings.HasSuffix(before, "`") && strings.HasPrefix(rest, "`")
		switch {
		case !IsName(name):
			words, rest = words+before+"{{", after
		case inCode && !alone:
			words += before + "<" + name + ">"
		default:
			parts, words = append(parts, advicePart{words + before, name}), ""
		}
		advice = rest
	}
}

// Fixed gives the advice if it quotes no value.
func (a Advice) Fixed() (_ string, ok bool) { return a[0].words, len(a) == 1 }

// Append fills in value(name), or `<name>` if that is empty.
func (a Advice) Append(dst []byte, value func(name string) string) []byte {
	for _, part := range a {
		dst = append(dst, part.words...)
		if part.name == "" {
			break
		}
		if quoted := value(part.name); quoted != "" {
			dst = appendQuoted(dst, quoted)
		} else {
			dst = append(append(append(dst, '<'), part.name...), '>')
		}
	}
	return dst
}

// IsName reports whether a text is one word of letters, digits and underscores.
func IsName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// appendQuoted keeps a value short, on one line and unable to open a code span.
func appendQuoted(dst []byte, value string) []byte {
	count := 0
	for count < min(len(value), maxQuoted) && ' ' <= value[count] && value[count] <= '~' && value[count] != '`' {
		count++
	}
	dst = append(dst, value[:count]...)
	for _, r := range value[count:] {
		count++
		if count > maxQuoted {
			return append(dst, ellipsis...)
		}
		if r == '`' {
			r = '\''
		} else if unicode.IsControl(r) {
			r = ' '
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// replicaFolder is how the catalog's advice names the folder of a database's files.
const replicaFolder = "replicas/<id>"

// WithReplica puts a replica's real folder into advice. It may stand in a command, so it is quoted if need be.
// The advice stays as it is if the path is "", or has a backtick, which would end the code span around it.
func WithReplica(advice, path string) string {
	if path == "" || !strings.Contains(advice, replicaFolder) || strings.Contains(path, "`") {
		return advice
	}
	advice = strings.ReplaceAll(advice, "<data dir>/"+replicaFolder, replicaFolder) // the path begins with that
	return strings.ReplaceAll(advice, replicaFolder, ShellWord(path))
}

// WithDataDir is [WithReplica] for the data directory, without which `sidenote check` may look at another node.
// A check "on" something else, such as a backup, stays as it is.
func WithDataDir(advice, path string) string {
	if path == "" || strings.Contains(path, "`") {
		return advice
	}
	dir := ShellWord(path)
	return strings.NewReplacer("`sidenote check` on ", "`sidenote check` on ", "`sidenote check --deep` on ",
		"`sidenote check --deep` on ", "`sidenote check`", "`sidenote check "+dir+"`",
		"`sidenote check --deep`", "`sidenote check "+dir+" --deep`", "<data dir>", dir,
		"`sidenote backup <folder>`", "`sidenote backup <folder> --data-dir "+dir+"`").Replace(advice)
}
