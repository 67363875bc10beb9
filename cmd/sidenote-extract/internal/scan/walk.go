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
	// bound holds the texts of the variables and constants in scope.
	bound                        map[string][]template
	inErrorDisplay, inErrnoTable bool
	found                        []Finding
}

var (
	// silent is the calls whose texts no user sees as an error.
	silent = calls(`(debug_assert\w*|compile_error|const_assert\w*|static_assert\w*|trace|proptest)!|static_assert|Debug\.Assert|` +
		`(long_|after_)?help|(long_)?about|with_prompt|syn::Error::new\w*`)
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
			f.bind(ts[:i], statement(rest))
		case t.Text == "throw":
			f.throw(statement(rest))
		case t.Text == "return" && f.language != syntax.Rust && rest.At(0).Kind == syntax.String:
			f.report(worded, "", f.evaluate(statement(rest)))
		case t.Text == "cerr" && rest.At(0).Text == "<<":
			f.report(printed, "", f.concatenate(statement(rest).Split("<<")))
		case t.Text == "Message" && ts[:i].At(-2).Text == "override":
			f.messageProperty(rest)
		case rest.At(0).Text == ":" && f.language == syntax.Rust && errorField.MatchString(t.Text):
			f.report(built, "", f.evaluate(upTo(rest[1:], ",", ";")))
		case rest.At(0).Text == ":" && (textField.MatchString(t.Text) || errorField.MatchString(t.Text)):
			f.report(worded, "", f.evaluate(upTo(rest[1:], ",", ";")))
		case t.Kind == syntax.String && f.language == syntax.Rust && rest.At(0).Text == "." && conversion.MatchString(rest.At(1).Text):
			f.report(worded, "", []template{literal(t)})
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
	if len(group.Inner) == 0 || silent.MatchString(callee) {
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

// mayHoldText spares most calls the search for a rule.
func (f *file) mayHoldText(ts syntax.Tokens) bool {
	return slices.ContainsFunc(ts, func(t syntax.Token) bool {
		return t.Kind == syntax.String || f.bound[t.Text] != nil || f.mayHoldText(t.Inner)
	})
}

var errorStruct = calls(`\w*Error(::\w+)?|CloseFrame`)

// block walks a scope, or the fields of a struct literal.
func (f *file) block(name string, inner syntax.Tokens) {
	if f.language == syntax.Rust && inner.At(1).Text != "." && inner.Index(";", "=>") < 0 && errorStruct.MatchString(name) {
		for _, field := range inner.Split(",") {
			if textField.MatchString(field[0].Text) {
				f.report(built, "", f.evaluate(field))
			}
		}
	}
	outer := maps.Clone(f.bound)
	f.walk(inner)
	f.bound = outer
}

func (f *file) call(callee string, arguments []syntax.Tokens) {
	r, ok := f.ruleFor(callee, arguments)
	if f.inErrorDisplay {
		switch lastName(callee) {
		case "write!", "writeln!":
			r, ok = rule{sink: thrown, from: 1, dialect: braceDialect}, true
		case "write_str", "pad":
			r, ok = rule{sink: thrown}, true
		}
	}
	for i := r.from; ok && i < len(arguments); i++ {
		if r.dialect == nil {
			f.report(r.sink, r.class, f.evaluate(arguments[i]))
		} else if arguments[i].At(0).Text == "message" && arguments[i].At(1).Text == "=" { // tracing shows this field as the message
			f.report(r.sink, r.class, f.evaluate(arguments[i][2:]))
		} else if !isField(arguments[i]) || i == len(arguments)-1 && len(arguments[i]) == 1 {
			f.report(r.sink, r.class, f.format(r.dialect, arguments[i:]))
			return
		}
	}
}

// isField tells the arguments that a Rust log call has before its message:
// `target: "t"`, `key = value`, `%shown`, `?debugged`, `name`.
func isField(argument syntax.Tokens) bool {
	return argument.Index("=", ":", "%", "?") >= 0 && argument[0].Kind != syntax.String || argument.At(-1).Kind == syntax.Word
}

// maxBound bounds the texts that are kept for variables, and their pieces:
// each scope copies them, and each assignment can double one.
const maxBound = 200

// bind remembers the text that a variable is given, for when a call uses it.
func (f *file) bind(before, value syntax.Tokens) {
	name := before.At(-1).Text
	for i := len(before) - 2; i > 0 && i > len(before)-8 && before[i].Text != ";"; i-- {
		if before[i].Text == ":" { // a type follows the name
			name = before[i-1].Text
		}
	}
	delete(f.bound, name)
	texts := slices.DeleteFunc(slices.Clone(f.evaluate(value)), func(text template) bool {
		return len(text.pieces) > maxBound || len(text.fixed()) > maxMessageSize
	})
	if len(texts) > 0 && len(texts) < maxBound && len(f.bound) < maxBound && identifier.MatchString(name) {
		f.bound[name] = texts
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
		if len(arguments) > 1 || strings.HasPrefix(lastName(class), "Argument") { // one may be a parameter's name
			to = built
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
