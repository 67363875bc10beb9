package scan

import (
	"cmp"
	"regexp"
	"slices"

	"sidenote/cmd/sidenote-extract/internal/syntax"
	"sidenote/patterns"
)

// A usage is what a program does with a text, such as throwing it or logging it.
type usage struct {
	errorType string
	severity  patterns.Severity
	// Some usages also take texts that are no errors. A message must then have
	// several words (needsProse), or a word such as "failed" (needsFailure).
	needsProse, needsFailure bool
}

var (
	// failure finds a word of failure in the first sentence. A later sentence may be only advice.
	failure = regexp.MustCompile(`(?is)^(?:[^.]|\.\S)*?\b(` +
		`trapped|did not|errors?|errored|warn(ing)?|fail(s|ed|ure)?|fatal|panic(ked)?|invalid|unable to|cannot|can't|` +
		`could ?n[o']t|not found|non-?existent|no such|does ?n[o']t (exist|refer|match|support|have)|` +
		`reject(ed|ing)|refus(ed|ing)|denied|timed out|unexpected(ly)?|unsupported|unknown|unrecognized|malformed|` +
		`corrupt(ed)?|mismatch|missing|exceed(s|ed)|out of energy|` +
		`not (authorized|allowed|supported|installed|logged in|a valid|valid)|manual migration|attempt(ed)? to call|` +
		`bad|must|already in use|incompatible|disconnected by|aborting|aborted)\b`)
	// harmless is the phrases in which a word of failure reports none.
	harmless = regexp.MustCompile(`(?i)\b(unknown ip|no errors?|without errors?)\b`)
	// prose tells a message from an identifier or a label.
	prose = regexp.MustCompile(`\pL\S*\s+\S*\pL`)

	// thrown is certainly an error. errorArgument is passed to something that is named like an error, and anyText may
	// be anything.
	thrown        = usage{errorType: "exception", severity: patterns.Error}
	errorArgument = usage{errorType: "exception", severity: patterns.Error, needsProse: true}
	anyText       = usage{errorType: "exception", severity: patterns.Error, needsProse: true, needsFailure: true}
	panicText     = usage{errorType: "panic", severity: patterns.Error}
	httpReply     = usage{errorType: "http", severity: patterns.Error}
	errorCode     = usage{errorType: "error_code", severity: patterns.Error}
	logError      = usage{errorType: "console", severity: patterns.Error}
	logWarning    = usage{errorType: "console", severity: patterns.Warning}
	logInfo       = usage{errorType: "console", severity: patterns.Warning, needsFailure: true}
	printed       = usage{errorType: "console", severity: patterns.Error, needsFailure: true}
)

// accepts reports whether a text with this usage is an error message.
func (u usage) accepts(fixed string) bool {
	return (!u.needsProse || prose.MatchString(fixed)) &&
		(!u.needsFailure || failure.MatchString(harmless.ReplaceAllString(fixed, "")))
}

// A rule says which calls take a message, and where.
type rule struct {
	// callee must match the end of the called path, in whole segments.
	callee *regexp.Regexp
	usage  usage
	// from is the first argument that can be the message.
	from int
	// format is set when the message is a format string, followed by its arguments.
	format *regexp.Regexp
	class  string
}

func calls(names string) *regexp.Regexp { return regexp.MustCompile(`(?:^|[:.])(?:` + names + `)$`) }

// The first rule that fits a call decides.
var (
	// displayRules come first where an error type writes its own text.
	displayRules = []rule{
		{calls(`write(ln)?!`), thrown, 1, braceFormat, ""},
		{calls(`write_str|pad`), thrown, 0, nil, ""},
	}
	rustRules = []rule{
		{calls(`(anyhow|bail|format_err|eyre)!`), thrown, 0, braceFormat, "anyhow::Error"},
		{calls(`ensure!`), thrown, 1, braceFormat, "anyhow::Error"},
		{calls(`ensure_(eq|ne)!`), thrown, 2, braceFormat, "anyhow::Error"},
		{calls(`(with_)?context`), thrown, 0, nil, "anyhow::Error"},
		{calls(`(panic|unreachable|unimplemented|todo)!`), panicText, 0, braceFormat, ""},
		{calls(`assert!`), panicText, 1, braceFormat, ""},
		{calls(`assert_(eq|ne)!`), panicText, 2, braceFormat, ""},
		{calls(`expect(_err)?`), panicText, 0, nil, ""},
		{calls(`error!`), logError, 0, braceFormat, ""},
		{calls(`warn!`), logWarning, 0, braceFormat, ""},
		{calls(`(info|debug|log)!`), logInfo, 0, braceFormat, ""},
		{calls(`e?print(ln)?!`), printed, 0, braceFormat, ""},
		{calls(`format(_args)?!`), anyText, 0, braceFormat, ""},
		{calls(`Err|ok_or(_else)?|map_err|custom`), thrown, 0, nil, ""},
		{calls(`bad_request|log_and_500`), httpReply, 0, nil, ""},
		{calls(`warn|warnings\.push`), logWarning, 0, nil, ""},
		{calls(`\w*(Error|Err|Exception|Unsupported)(::\w+)?|Fail\w*|` +
			`(\w+_)?(err|error)(_\w+)?!?|with_\w+_context|invalid_\w+|throw\w*!?`), errorArgument, 0, nil, ""},
	}
	otherRules = []rule{
		{calls(`LOG_(PANIC|FATAL)`), panicText, 0, nil, ""},
		{calls(`checkf|ensureMsgf|verifyf`), panicText, 1, printfFormat, ""},
		{calls(`Assert`), panicText, 1, nil, ""},
		{calls(`(console|[lL]og(ger)?)\.[eE]rror|Log\.Exception|LogError|LOG_ERROR`), logError, 0, nil, ""},
		{calls(`[wW]arn(ing)?|LogWarning|LOG_WARN`), logWarning, 0, nil, ""},
		{calls(`STDB_ERROR`), logError, 0, printfFormat, ""},
		{calls(`STDB_WARN`), logWarning, 0, printfFormat, ""},
		{calls(`console\.(log|info)|Log\.(Info|Debug)|LOG_INFO|WriteLine`), logInfo, 0, nil, ""},
		{calls(`fprintf`), printed, 1, printfFormat, ""},
		{calls(`super|base|\w*Throw`), errorArgument, 0, nil, ""},
		{calls(`Printf`), anyText, 0, printfFormat, ""},
		{calls(`Err`), thrown, 0, nil, ""},
		{calls(`\w*(Error|Exception|_error)(Message)?|[fF]ail\w*|reject`), errorArgument, 0, nil, ""},
	}
)

func (f *file) ruleFor(callee string, arguments []syntax.Tokens) (rule, bool) {
	switch {
	case callee == "UE_LOG" && len(arguments) > 2:
		return rule{usage: cmp.Or(levels[arguments[1].At(0).Text], logInfo), from: 2, format: printfFormat}, true
	case callee == "stdbLogger" && len(arguments) > 1:
		return rule{usage: cmp.Or(levels[arguments[0].At(0).Value], logInfo), from: 1}, true
	case callee == "" && len(arguments) > 1 && arguments[0].Index("StatusCode") >= 0:
		return rule{usage: httpReply, from: 1}, !healthyStatus.MatchString(arguments[0].At(-1).Text)
	case f.inErrnoTable && len(arguments) == 2 && errnoName.MatchString(callee) &&
		number.MatchString(arguments[0].At(0).Text):
		return rule{usage: errorCode, from: 1}, true
	}
	rules := otherRules
	if f.language == syntax.Rust {
		rules = rustRules
	}
	if f.inErrorDisplay {
		rules = slices.Concat(displayRules, rules)
	}
	for _, r := range rules {
		if r.callee.MatchString(callee) {
			return r, true
		}
	}
	return rule{}, false
}

var (
	healthyStatus = regexp.MustCompile(`^(OK|CREATED|ACCEPTED|NO_CONTENT)$`)
	errnoName     = regexp.MustCompile(`^[A-Z_]+$`)
	number        = regexp.MustCompile(`^\d+$`)
)

var levels = map[string]usage{
	"Fatal": panicText, "Error": logError, "error": logError, "Warning": logWarning, "warn": logWarning,
}
