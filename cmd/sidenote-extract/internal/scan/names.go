package scan

import (
	"regexp"
	"strings"

	"sidenote/cmd/sidenote-extract/internal/syntax"
)

var (
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	quoted     = regexp.MustCompile("\"[^\"]*\"|'[^']*'|`[^`]*`")
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	// fillerWord is the words of an expression that say nothing of its value.
	fillerWord = regexp.MustCompile(`^(self|this|std|mut|as|new|typeof|nameof|await|if|else|match|` +
		`display|clone|into|iter|map|collect|join|unwrap\w*|(to|as|into)_\w+|c_str|data|get|inner|` +
		`format|json|stringify|f?string|str|box|vec|option|arc|cow|static|dyn|` +
		`[ui](8|16|32|64|128|size)|red|yellow|bold|trim|from\w*|fmt_\w+|int|static_cast|text|send|sync|\w)$`)
)

// nameOf names a capture after the last word of an expression or a type that is no filler:
// `player.name.clone()` gives "name".
func nameOf(expression string) string {
	words := identifier.FindAllString(quoted.ReplaceAllString(expression, ""), -1)
	for i := len(words) - 1; i >= 0; i-- {
		name := strings.ToLower(strings.Trim(wordStart.ReplaceAllString(words[i], "${1}_$2"), "_"))
		if name == "e" {
			return "error"
		}
		if identifier.FindString(name) == name && name != "" && !fillerWord.MatchString(name) {
			return name
		}
	}
	return "value"
}

// nameOfTokens is nameOf for tokens. It looks into brackets only as a last resort.
func nameOfTokens(ts syntax.Tokens) string {
	var words []string
	for _, t := range ts {
		words = append(words, t.Text)
	}
	name := nameOf(strings.Join(words, " "))
	for _, t := range ts {
		if name == "value" && t.Text == "(" {
			name = nameOfTokens(t.Inner)
		}
	}
	return name
}

// nameAt names the argument at a position, which may have none.
func nameAt(arguments []syntax.Tokens, position int) string {
	if position >= len(arguments) {
		return nameOf("")
	}
	return nameOfTokens(arguments[position])
}

// calleeOf spells the path that the tokens end with: `log::warn!`, `.context`,
// `console.error`, `Err`. It also says where the path starts.
func calleeOf(before syntax.Tokens) (callee string, start int) {
	start = len(before)
	if before.At(-1).Text == ">" { // generic arguments
		for i := start - 1; i > 0 && i > start-12; i-- {
			if before[i].Text == "<" {
				start = i
				break
			}
		}
		if before[:start].At(-1).Text == "::" {
			start--
		}
	}
	if before[:start].At(-1).Text == "!" {
		callee, start = "!", start-1
	}
	for n := 0; n < 8 && before[:start].At(-1).Kind == syntax.Word; n++ {
		callee, start = before[start-1].Text+callee, start-1
		separator := before[:start].At(-1).Text
		if separator != "::" && separator != "." {
			break
		}
		callee, start = separator+callee, start-1
	}
	return callee, start
}

// lastName gives the last segment of a path.
func lastName(callee string) string { return callee[strings.LastIndexAny(callee, ":.")+1:] }
