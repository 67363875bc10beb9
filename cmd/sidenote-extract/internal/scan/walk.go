package scan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"sidenote/cmd/sidenote-extract/internal/syntax"
)

// A file is the state of the walk through one source file.
type file struct {
	path     string
	language syntax.Language
	// errorTypes holds the types that implement Rust's Error here.
	errorTypes map[string]bool
	// variables holds the texts of the variables and constants in scope.
	variables                    map[string][]template
	inErrorDisplay, inErrnoTable bool
	found                        []Finding
}

var (
	// ignoredCall is the calls whose texts no user sees as an error.
	ignoredCall = calls(`(debug_assert\w*|compile_error|const_assert\w*|static_assert\w*|trace|proptest)!|` +
		`static_assert|Debug\.Assert|(long_|after_)?help|(long_)?about|with_prompt|syn::Error::new\w*`)
	errorField      = regexp.MustCompile(`^(error|err|error_message|details)$`)
	warningConstant = regexp.MustCompile(`^[A-Z_]*(WARNING|ERROR)[A-Z_]*$`)
	textField       = regexp.MustCompile(`^(message|msg|reason)$`)
)

// walk finds the messages in a run of tokens and in everything below it.
func (f *file) walk(ts syntax.Tokens) {
	for i := 0; i < len(ts); i++ {
		t, rest := ts[i], ts[i+1:]
		if f.language == syntax.Rust {
			if size := f.rustItem(ts[i:]); size > 0 {
				i += size - 1
				continue
			}
		}
		switch {
		case t.Kind == syntax.Group:
			f.group(ts[:i], t)
		case t.Text == "=":
			f.remember(ts[:i], statement(rest))
		case t.Text == "throw":
			f.throw(statement(rest))
		case t.Text == "return" && f.language != syntax.Rust && rest.At(0).Kind == syntax.String:
			f.report(anyText, "", f.evaluate(statement(rest)))
		case t.Text == "cerr" && rest.At(0).Text == "<<":
			f.report(printed, "", f.concatenate(statement(rest).Split("<<")))
		case t.Text == "Message" && ts[:i].At(-2).Text == "override":
			f.messageProperty(rest)
		case rest.At(0).Text == ":" && f.language == syntax.Rust && errorField.MatchString(t.Text):
			f.report(errorArgument, "", f.evaluate(upTo(rest[1:], ",", ";")))
		case rest.At(0).Text == ":" && (textField.MatchString(t.Text) || errorField.MatchString(t.Text)):
			f.report(anyText, "", f.evaluate(upTo(rest[1:], ",", ";")))
		case t.Kind == syntax.String && f.language == syntax.Rust && rest.At(0).Text == "." &&
			conversion.MatchString(rest.At(1).Text):
			f.report(anyText, "", []template{literal(t)})
		}
	}
}

// maxExpression bounds the look ahead, in tokens, so that time stays linear.
const maxExpression = 400

func upTo(ts syntax.Tokens, ends ...string) syntax.Tokens {
	ts = ts[:min(len(ts), maxExpression)]
	if end := ts.Index(ends...); end >= 0 {
		return ts[:end]
	}
	return ts
}

func statement(ts syntax.Tokens) syntax.Tokens { return upTo(ts, ";") }

func (f *file) group(before syntax.Tokens, group syntax.Token) {
	callee, _ := calleeOf(before)
	if callee == "return" {
		callee = ""
	}
	if group.Text == "{" && !strings.HasSuffix(callee, "!") {
		f.block(callee, group.Inner)
		return
	}
	if len(group.Inner) == 0 || ignoredCall.MatchString(callee) {
		return
	}
	if f.mayHoldText(group.Inner) {
		f.call(callee, group.Inner.Split(",", ";"))
	}
	outer := f.inErrorDisplay
	f.inErrorDisplay = outer || lastName(callee) == "custom" // its argument may write the text
	f.walk(group.Inner)
	f.inErrorDisplay = outer
}

// mayHoldText is a quick test, which saves the search for a rule in most calls.
func (f *file) mayHoldText(ts syntax.Tokens) bool {
	return slices.ContainsFunc(ts, func(t syntax.Token) bool {
		return t.Kind == syntax.String || f.variables[t.Text] != nil || f.mayHoldText(t.Inner)
	})
}

var errorStruct = calls(`\w*Error(::\w+)?|CloseFrame`)

// block walks a scope, or the fields of a struct literal.
func (f *file) block(name string, inner syntax.Tokens) {
	if f.language == syntax.Rust && inner.At(1).Text != "." && inner.Index(";", "=>") < 0 &&
		errorStruct.MatchString(name) {
		for _, field := range inner.Split(",") {
			if textField.MatchString(field[0].Text) {
				f.report(errorArgument, "", f.evaluate(field))
			}
		}
	}
	outer := maps.Clone(f.variables)
	f.walk(inner)
	f.variables = outer
}

func (f *file) call(callee string, arguments []syntax.Tokens) {
	r, ok := f.ruleFor(callee, arguments)
	for i := r.from; ok && i < len(arguments); i++ {
		if r.format == nil {
			f.report(r.usage, r.class, f.evaluate(arguments[i]))
		} else if arguments[i].At(0).Text == "message" && arguments[i].At(1).Text == "=" {
			// tracing shows this field as the message
			f.report(r.usage, r.class, f.evaluate(arguments[i][2:]))
		} else if !isField(arguments[i]) || i == len(arguments)-1 && len(arguments[i]) == 1 {
			f.report(r.usage, r.class, f.format(r.format, arguments[i:]))
			return
		}
	}
}

// isField tells the arguments that a Rust log call has before its message:
// `target: "t"`, `key = value`, `%shown`, `?debugged`, `name`.
func isField(argument syntax.Tokens) bool {
	return argument.Index("=", ":", "%", "?") >= 0 && argument[0].Kind != syntax.String ||
		argument.At(-1).Kind == syntax.Word
}

// maxRemembered limits the texts that are kept for variables, and their placeholders: each scope copies the texts, and
// each assignment can double a text.
const maxRemembered = 200

// remember keeps the text that a variable is given, for when a call uses it.
func (f *file) remember(before, value syntax.Tokens) {
	name := before.At(-1).Text
	for i := len(before) - 2; i > 0 && i > len(before)-8 && before[i].Text != ";"; i-- {
		if before[i].Text == ":" { // a type follows the name
			name = before[i-1].Text
		}
	}
	delete(f.variables, name)
	texts := slices.DeleteFunc(slices.Clone(f.evaluate(value)), func(t template) bool {
		return len(t.placeholders) > maxRemembered || len(t.text) > maxMessageSize
	})
	if len(texts) > 0 && max(len(texts), len(f.variables)) < maxRemembered && identifier.MatchString(name) {
		f.variables[name] = texts
		if warningConstant.MatchString(name) { // used in other files too
			f.report(printed, "", texts)
		}
	}
}

// throw takes the message of `throw new Class(...)`, `throw Class(...)` or `throw "text"`.
func (f *file) throw(value syntax.Tokens) {
	open := value.Index("(")
	if open < 0 {
		f.report(thrown, "", f.evaluate(value))
		return
	}
	class, _ := calleeOf(value[:open])
	arguments := value[open].Inner.Split(",")
	for _, argument := range arguments {
		to := thrown
		if len(arguments) > 1 || strings.HasPrefix(lastName(class), "Argument") { // may be a parameter's name
			to = errorArgument
		}
		f.report(to, class, f.evaluate(argument))
	}
}

// messageProperty takes what follows C#'s `override string Message`.
func (f *file) messageProperty(body syntax.Tokens) {
	for body.At(0).Text == "{" || body.At(0).Text == "get" {
		if body[0].Text == "get" {
			body = body[1:]
		} else {
			body = body[0].Inner
		}
	}
	if body.At(0).Text == "=>" {
		body = body[1:]
	}
	f.report(thrown, "", f.evaluate(statement(body)))
}
