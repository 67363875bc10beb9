package scan

import (
	"regexp"

	"sidenote/cmd/sidenote-extract/internal/syntax"
	"sidenote/patterns"
)

// A sink says what becomes of a text.
type sink struct {
	// kind is errlookup's errorType.
	kind     string
	severity patterns.Severity
	// Where other texts go the same way, a message must have several words,
	// or words of failure.
	needsProse, needsFailure bool
}

var (
	// failure looks at the first sentence alone: a later one may only advise.
	failure = regexp.MustCompile(`(?is)^(?:[^.]|\.\S)*?\b(trapped|did not|errors?|errored|warn(ing)?|fail(s|ed|ure)?|fatal|panic(ked)?|invalid|unable to|cannot|can't|` +
		`could ?n[o']t|not found|non-?existent|no such|does ?n[o']t (exist|refer|match|support|have)|reject(ed|ing)|refus(ed|ing)|denied|` +
		`timed out|unexpected(ly)?|unsupported|unknown|unrecognized|malformed|corrupt(ed)?|mismatch|missing|exceed(s|ed)|out of energy|` +
		`not (authorized|allowed|supported|installed|logged in|a valid|valid)|manual migration|attempt(ed)? to call|bad|must|already in use|incompatible|` +
		`disconnected by|aborting|aborted)\b`)
	// harmless is the phrases in which a word of failure reports none.
	harmless = regexp.MustCompile(`(?i)\b(unknown ip|no errors?|without errors?)\b`)
	// prose tells a message from an identifier or a label.
	prose = regexp.MustCompile(`\pL\S*\s+\S*\pL`)

	thrown     = sink{kind: "exception", severity: patterns.Error}
	built      = sink{kind: "exception", severity: patterns.Error, needsProse: true}
	worded     = sink{kind: "exception", severity: patterns.Error, needsProse: true, needsFailure: true}
	panicked   = sink{kind: "panic", severity: patterns.Error}
	replied    = sink{kind: "http", severity: patterns.Error}
	numbered   = sink{kind: "error_code", severity: patterns.Error}
	logError   = sink{kind: "console", severity: patterns.Error}
	logWarning = sink{kind: "console", severity: patterns.Warning}
	logInfo    = sink{kind: "console", severity: patterns.Warning, needsFailure: true}
	printed    = sink{kind: "console", severity: patterns.Error, needsFailure: true}
)

// A rule says which calls take a message, and where.
type rule struct {
	// callee must match the end of the called path, in whole segments.
	callee *regexp.Regexp
	sink   sink
	// from is the first argument that can be the message.
	from int
	// dialect is set when the message is a format string, followed by its arguments.
	dialect *regexp.Regexp
	class   string
}

func calls(names string) *regexp.Regexp { return regexp.MustCompile(`(?:^|[:.])(?:` + names + `)$`) }

// The first rule that fits a call decides.
var (
	rustRules = []rule{
		{calls(`(anyhow|bail|format_err|eyre)!`), thrown, 0, braceDialect, "anyhow::Error"},
		{calls(`ensure!`), thrown, 1, braceDialect, "anyhow::Error"},
		{calls(`ensure_(eq|ne)!`), thrown, 2, braceDialect, "anyhow::Error"},
		{calls(`(with_)?context`), thrown, 0, nil, "anyhow::Error"},
		{calls(`(panic|unreachable|unimplemented|todo)!`), panicked, 0, braceDialect, ""},
		{calls(`assert!`), panicked, 1, braceDialect, ""},
		{calls(`assert_(eq|ne)!`), panicked, 2, braceDialect, ""},
		{calls(`expect(_err)?`), panicked, 0, nil, ""},
		{calls(`error!`), logError, 0, braceDialect, ""},
		{calls(`warn!`), logWarning, 0, braceDialect, ""},
		{calls(`(info|debug|log)!`), logInfo, 0, braceDialect, ""},
		{calls(`e?print(ln)?!`), printed, 0, braceDialect, ""},
		{calls(`format(_args)?!`), worded, 0, braceDialect, ""},
		{calls(`Err|ok_or(_else)?|map_err|custom`), thrown, 0, nil, ""},
		{calls(`bad_request|log_and_500`), replied, 0, nil, ""},
		{calls(`warn|warnings\.push`), logWarning, 0, nil, ""},
		{calls(`\w*(Error|Err|Exception|Unsupported)(::\w+)?|Fail\w*|(\w+_)?(err|error)(_\w+)?!?|with_\w+_context|invalid_\w+|throw\w*!?`), built, 0, nil, ""},
	}
	otherRules = []rule{
		{calls(`LOG_(PANIC|FATAL)`), panicked, 0, nil, ""},
		{calls(`checkf|ensureMsgf|verifyf`), panicked, 1, printfDialect, ""},
		{calls(`Assert`), panicked, 1, nil, ""},
		{calls(`(console|[lL]og(ger)?)\.[eE]rror|Log\.Exception|LogError|LOG_ERROR`), logError, 0, nil, ""},
		{calls(`[wW]arn(ing)?|LogWarning|LOG_WARN`), logWarning, 0, nil, ""},
		{calls(`STDB_ERROR`), logError, 0, printfDialect, ""},
		{calls(`STDB_WARN`), logWarning, 0, printfDialect, ""},
		{calls(`console\.(log|info)|Log\.(Info|Debug)|LOG_INFO|WriteLine`), logInfo, 0, nil, ""},
		{calls(`fprintf`), printed, 1, printfDialect, ""},
		{calls(`super|base|\w*Throw`), built, 0, nil, ""},
		{calls(`Printf`), worded, 0, printfDialect, ""},
		{calls(`Err`), thrown, 0, nil, ""},
		{calls(`\w*(Error|Exception|_error)(Message)?|[fF]ail\w*|reject`), built, 0, nil, ""},
	}
)

func (f *file) ruleFor(callee string, arguments []syntax.Tokens) (rule, bool) {
	switch {
	case callee == "UE_LOG" && len(arguments) > 2:
		return rule{sink: sinkOfLevel(arguments[1].At(0).Text), from: 2, dialect: printfDialect}, true
	case callee == "stdbLogger" && len(arguments) > 1:
		return rule{sink: sinkOfLevel(literal(arguments[0].At(0)).fixed()), from: 1}, true
	case callee == "" && len(arguments) > 1 && arguments[0].Index("StatusCode") >= 0:
		return rule{sink: replied, from: 1}, !healthyStatus.MatchString(arguments[0].At(-1).Text)
	case len(arguments) == 2 && errnoName.MatchString(callee) && number.MatchString(arguments[0].At(0).Text) && f.inErrnoTable:
		return rule{sink: numbered, from: 1}, true
	}
	rules := otherRules
	if f.language == syntax.Rust {
		rules = rustRules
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

func sinkOfLevel(level string) sink {
	switch level {
	case "Fatal":
		return panicked
	case "Error", "error":
		return logError
	case "Warning", "warn":
		return logWarning
	}
	return logInfo
}
