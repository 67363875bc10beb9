package sinks

import (
	"context"
	"errors"
	"fmt"

	"github.com/coreos/go-systemd/v22/journal"

	"sidenote/annotator"
	"sidenote/internal/heartbeat"
	"sidenote/internal/retry"
)

// Journal is a sink that writes events to journald. While journald is away or
// behind, it waits.
type Journal struct {
	warn func(error)
}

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
