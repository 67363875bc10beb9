package journal

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sidenote/annotator"
)

// Scan gives take the records between two times, either of which may be zero.
// It reads on past a record that cannot be read, and ends with that error.
func (q Query) Scan(ctx context.Context, since, until time.Time, take func(*annotator.JournalRecord)) error {
	h, err := open(q.Dir)
	if err != nil {
		return err
	}
	defer h.close()
	selection := newSelection(q)
	if len(selection.terms) > 0 { // libsystemd's index leaves the records that may be wanted
		err = h.narrow(append(selection.terms, term{{"_TRANSPORT", "kernel"}}, term{{"MESSAGE_ID", suppressedID}})...)
	}
	if err == nil && since.UnixMicro() > 0 {
		err = h.SeekRealtimeUsec(uint64(since.UnixMicro()))
	}
	var damage error
	for err == nil && ctx.Err() == nil {
		var more bool
		if more, err = h.step(); !more {
			break
		}
		cursor, record, err := selection.read(h)
		if err != nil {
			damage = err
		} else if !until.IsZero() && cursor.Time().After(until) {
			break
		} else if record != nil {
			take(record)
		}
	}
	if err := cmp.Or(err, damage); err != nil {
		return fmt.Errorf("part of %s could not be read; `journalctl --verify` checks its files: %w", q, err)
	}
	return nil
}
