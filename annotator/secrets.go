package annotator

import (
	"strings"

	"sidenote/annotator/internal/redact"
	"sidenote/patterns"
)

// Redact treats a text as the pipeline treats an entry's message.
func (p *Pipeline) Redact(text string) string { return p.options.redact(text) }

// redact replaces a text's secrets, unless they are to be kept.
func (o *Options) redact(text string) string {
	if o.KeepSecrets {
		return text
	}
	return redact.Text(text, o.Redact)
}

func (o *Options) redactEach(texts []string) {
	for i := range texts {
		texts[i] = o.redact(texts[i])
	}
}

// redactSaved redacts an event that an earlier run wrote, perhaps with its secrets.
func (o *Options) redactSaved(e *Event) {
	e.Function, e.Origin.File = o.redact(e.Function), o.redact(e.Origin.File)
	o.redactEach(e.Trace)
	message := o.redact(e.Message)
	if message == e.Message {
		return
	}
	e.Message = message
	e.Fix = o.redactCaptures(e.Captures, e.Fix, message)
	for i := range e.Also {
		e.Also[i].Fix = o.redactCaptures(e.Also[i].Captures, e.Also[i].Fix, message)
	}
}

// redactCaptures leaves in the captures only what the redacted message still has, since a
// capture may be a secret without the key that gave it away. It returns the fix, which quotes them.
func (o *Options) redactCaptures(captures Captures, fix, message string) string {
	quoted := func(value string) string { return patterns.Quote("{{value}}", func(string) string { return value }) }
	for i, capture := range captures {
		value := o.redact(capture.Value)
		if !strings.Contains(message, strings.TrimSuffix(value, "…")) {
			value = redact.Mark
		}
		if value != capture.Value {
			captures[i].Value, fix = value, strings.ReplaceAll(fix, quoted(capture.Value), quoted(value))
		}
	}
	return fix
}
