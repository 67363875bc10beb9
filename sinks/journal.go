package sinks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/journal"

	"sidenote/annotator"
	"sidenote/internal/heartbeat"
	"sidenote/internal/retry"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// Journal is a sink that writes events to journald. While journald is away or
// behind, it waits.
type Journal struct{ warn func(error) }

// NewJournal checks that journald is there. Warn is told once of each outage.
func NewJournal(warn func(error)) (*Journal, error) {
	if !journal.Enabled() {
		return nil, errors.New("nothing listens on /run/systemd/journal/socket: is journald running? " +
			"In a container, mount that socket")
	}
	return &Journal{warn}, nil
}

// Write implements [annotator.Sink].
func (j *Journal) Write(ctx context.Context, events []annotator.Event) error {
	records := make([]journalRecord, len(events))
	for i := range events {
		records[i] = journalRecordOf(&events[i])
	}
	// Send cannot be cancelled, so it runs in a goroutine that is abandoned when ctx ends.
	sent := make(chan struct{})
	go func() {
		for i := range records {
			if !j.send(ctx, &records[i]) {
				return
			}
		}
		close(sent)
	}()
	select {
	case <-sent:
		return nil
	case <-ctx.Done():
		return errors.New("stopped before journald had taken every event")
	}
}

// send tries until journald has the record. It returns false if ctx ends first.
func (j *Journal) send(ctx context.Context, r *journalRecord) bool {
	for backoff := retry.ForServer(); ctx.Err() == nil; backoff.Wait(ctx) {
		err := journal.Send(r.message, r.priority, r.fields)
		if err == nil {
			heartbeat.Beat(ctx)
			return true
		}
		if !backoff.Retried() {
			j.warn(fmt.Errorf("cannot write to journald, so reading waits until it is back: %w", err))
		}
	}
	return false
}

// Flush implements [annotator.Sink]. What was sent is journald's already, and
// only root could ask it to sync.
func (*Journal) Flush(context.Context) error { return nil }

// Each MESSAGE_ID has a text in deploy/sidenote.catalog. There are several
// because journalctl prints the name of a field that a text uses and a record lacks.
const (
	messageWithFix     = "3684829269cb4169ab4e8d05e303a13c"
	messageWithUpgrade = "e7f9463617324693a587de58e3fdc5ca"
	messageWithoutFix  = "9c05105d4cd7448fa34b2d092b139bd5"
	messageUnknown     = "f6b9384783014da5970213b7fdf58302"
)

// These limits keep a record within one datagram, and its fields short enough for `journalctl -x`.
const (
	maxJournalMessage  = 48 << 10
	maxJournalValue    = 4000
	maxJournalName     = 64
	maxJournalCaptures = 16
)

type journalRecord struct {
	message  string
	priority journal.Priority
	fields   map[string]string
}

func journalRecordOf(e *annotator.Event) journalRecord {
	r := journalRecord{message: e.Message, priority: priorityOf(e), fields: map[string]string{}}
	if e.Slug != "" {
		r.message = "[" + e.Slug + "] " + e.Message
	}
	r.message = journalText(r.message, maxJournalMessage)
	r.set("SYSLOG_IDENTIFIER", "sidenote")
	r.set("MESSAGE_ID", messageIDOf(e))
	r.set("SIDENOTE_HOST", e.Host)
	TextFields(e, func(_, name, value string) { r.set(name, value) })
	if e.Origin.Line != 0 {
		r.set("CODE_LINE", strconv.Itoa(e.Origin.Line))
	}
	if !e.Time.IsZero() {
		r.set("SIDENOTE_TIME", e.Time.UTC().Format(time.RFC3339Nano))
	}
	also := make([]string, len(e.Also))
	for i := range e.Also {
		also[i] = e.Also[i].Slug
	}
	r.set("SIDENOTE_ALSO", strings.Join(also, " "))
	for _, capture := range e.Captures[:min(len(e.Captures), maxJournalCaptures)] {
		r.set(fieldName("SIDENOTE_CAPTURE_"+capture.Name), capture.Value)
	}
	for key, value := range e.Labels {
		r.set(fieldName("SIDENOTE_LABEL_"+key), value)
	}
	return r
}

func (r *journalRecord) set(name, value string) {
	if name != "" && value != "" {
		r.fields[name] = journalText(value, maxJournalValue)
	}
}

// fieldName gives a name that journald keeps. It drops the others in silence.
func fieldName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
	return name[:min(len(name), maxJournalName)]
}

// journalText makes a value printable and short enough.
func journalText(value string, limit int) string {
	return text.ClipMiddle(text.Printable(value), limit, " […] ")
}

var priorities = map[patterns.Severity]journal.Priority{
	patterns.Critical: journal.PriCrit, patterns.Error: journal.PriErr, patterns.Warning: journal.PriWarning,
}

func priorityOf(e *annotator.Event) journal.Priority {
	if e.Severity == 0 && (e.Level == annotator.LevelDebug || e.Level == annotator.LevelTrace) {
		return journal.PriDebug
	}
	return cmp.Or(priorities[e.Severity], journal.PriInfo)
}

func messageIDOf(e *annotator.Event) string {
	switch {
	case e.Slug == "" && e.Fingerprint == "":
		return "" // a healthy entry needs no explanation
	case e.Slug == "":
		return messageUnknown
	case e.Fix == "":
		return messageWithoutFix
	case e.Upgrade != "":
		return messageWithUpgrade
	default:
		return messageWithFix
	}
}
