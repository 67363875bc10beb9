package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
	"sidenote/sinks/otlp"
	"sidenote/sinks/webhook"
)

type formatName string

const (
	formatJSON     formatName = "json"
	formatPretty   formatName = "pretty"
	formatMarkdown formatName = "markdown"
)

// outputFlags say where events go, and in which format.
type outputFlags struct {
	path   string
	format formatName
}

func (o *outputFlags) registerFormat(flags *pflag.FlagSet, moreFormats ...formatName) {
	flags.Var(oneOf(&o.format, append([]formatName{formatJSON, formatPretty}, moreFormats...)...), "format",
		"Write in this format. The default is pretty on a terminal, and json elsewhere.")
}

// file gives the path to append to, or "" for stdout.
func (o *outputFlags) file() string {
	if o.path == "-" {
		return ""
	}
	return o.path
}

func (o *outputFlags) isPretty(out *os.File) bool {
	return o.format == formatPretty || o.format == "" && isTerminal(out)
}

// printJSON prints a line for each value.
func printJSON(values ...any) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	_, err := os.Stdout.Write(text.AppendPrintableJSON(nil, lines.Bytes()))
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func terminalOf(out *os.File) sinks.Terminal {
	const widest = 110                         // longer lines of prose are hard to read
	width, _, _ := term.GetSize(int(out.Fd())) // zero where there is no terminal
	return sinks.Terminal{
		Colour: isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		Width:  min(cmp.Or(width, widest), widest),
	}
}

// webhookVariable keeps the webhook's URL, which is a secret, out of the list of processes.
const webhookVariable = "SIDENOTE_WEBHOOK"

// sinkFlags say where events go besides the output.
type sinkFlags struct {
	toJournal bool
	export    bool
	endpoint  string
	webhook   webhook.Options
	// whenRefused is no flag: it follows from the sources.
	whenRefused otlp.RefusalPolicy
}

func (f *sinkFlags) register(flags *pflag.FlagSet) {
	f.webhook.MinSeverity = patterns.Error
	flags.BoolVar(&f.toJournal, "journal-out", false,
		"Write the events to the journal instead of stdout. --output still gets the events too.")
	flags.StringVar(&f.endpoint, "otlp-endpoint", "",
		"Also export the events over OTLP/HTTP to this `URL`, such as http://localhost:4318.")
	flags.BoolVar(&f.export, "otlp", f.export, "Also export the events to the endpoint in the OTEL_EXPORTER_OTLP_* "+
		"variables. Follow does so by default if the variables name an endpoint.")
	flags.StringVar(&f.webhook.URL, "webhook", "", "Send alerts to this `URL`. The default is $SIDENOTE_WEBHOOK. The "+
		"variable or the config keeps the URL out of the list of processes.")
	flags.Var(oneOf(&f.webhook.Format, webhook.Discord, webhook.Slack, webhook.JSON), "webhook-format",
		"Send alerts in this format. The default is discord or slack if the URL is at either, and else json.")
	flags.Var(severityValue{&f.webhook.MinSeverity}, "webhook-min-severity",
		"Send alerts for this severity and worse. A call that a reducer refuses counts as a warning.")
	flags.DurationVar(&f.webhook.Interval, "webhook-interval", 5*time.Minute,
		"After an alert, wait for this `time` (1s or more) before the first count of the error's repeats.")
}

// check completes the flags from the environment, and checks them against the pipeline's.
func (f *sinkFlags) check(selector *annotator.Selector) error {
	f.webhook.URL = cmp.Or(f.webhook.URL, os.Getenv(webhookVariable))
	switch {
	case f.webhook.Interval < time.Second:
		return usagef("--webhook-interval must be 1s or more")
	case f.webhook.URL == "" && f.webhook.Format != "":
		warnf("warning: no notifications are sent, since neither --webhook nor $%s gives a URL", webhookVariable)
	case f.webhook.URL != "" && f.webhook.MinSeverity < selector.Min:
		warnf("warning: the webhook is told only from %s up, since --min-severity leaves the rest out",
			selector.Min)
	}
	return nil
}
