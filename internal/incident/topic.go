package incident

import (
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/order"
	"sidenote/patterns"
)

const (
	// The time between two counts doubles up to maxInterval. A problem is forgotten
	// after that much quiet. Refusals are routine, so they get a day.
	maxInterval        = time.Hour
	maxRefusalInterval = 24 * time.Hour

	// A problem must stay away for firstSettle before it is called over. Each time
	// that it is back within flapSpan of that, as in a crash loop, the wait doubles.
	firstSettle = 5 * time.Second
	flapSpan    = 2 * time.Minute

	// A critical problem that no event will end is closed after so much quiet: soon
	// if the node does not show it, and late if the node could not be looked at.
	absentQuiet    = time.Minute
	uncheckedQuiet = 15 * time.Minute

	// aftermath is how long systemd and sidenote may go on about one end of the node.
	aftermath = 10 * time.Second
)

// outageKey is the one topic of everything that says the node is down.
const outageKey = "outage"

// A topic is what a [Feed] knows about one problem. Its exported fields outlast a restart.
type topic struct {
	Key      string            `json:"key"`
	Title    string            `json:"title"`
	Slug     string            `json:"slug,omitempty"`
	Place    string            `json:"place,omitempty"`
	Severity patterns.Severity `json:"severity"`
	// Groups are those of an outage's events so far. The first is the one that was told.
	Groups []string `json:"groups,omitempty"`
	// Evidence is that of the latest event which had any.
	Evidence annotator.EvidenceState `json:"evidence,omitempty"`
	Refusal  bool                    `json:"refusal,omitempty"`

	// Told is set once the first message is out, and Open until the closing one is.
	Told bool `json:"told"`
	Open bool `json:"open"`
	// The next count is due at QuietUntil, and the one after that an Interval later.
	QuietUntil time.Time     `json:"quiet_until"`
	Interval   time.Duration `json:"interval"`
	Settle     time.Duration `json:"settle"`
	OpenedAt   time.Time     `json:"opened_at"`
	// LastClosed is the group whose closing message was sent at ClosedAt.
	LastClosed string    `json:"last_closed,omitempty"`
	ClosedAt   time.Time `json:"closed_at,omitzero"`
	LastSeen   time.Time `json:"last_seen"`

	example annotator.Event
	untold  int
	// postponed is set for a finding that waits for the end of the outage which it explains.
	postponed bool
	busy      bool // queued, or being sent
	// closer is the event that ended the problem, to be told at closeAt.
	closer      *annotator.Event
	closerState State
	closeAt     time.Time
}

// count notes one more event of the problem.
func (t *topic) count(c *content, now time.Time) {
	isNews := c.Severity > t.Severity
	if t.Key == outageKey {
		isNews = t.isNewInOutage(c, now)
	} else if c.isOwn() && c.Evidence.Is(annotator.Present) && t.Open && (t.Told || t.untold > 0) && !isNews {
		// A finding is no repeat. It is news if things have turned out otherwise, as when data is now lost.
		isNews = c.Slug != t.Slug && c.Slug != DatabaseFailing && now.Sub(t.OpenedAt) > aftermath
		if !isNews {
			t.Evidence, t.closer = annotator.Present, nil
			return
		}
	}
	t.LastSeen, t.closer = now, nil
	if c.Evidence != nil && (t.Evidence != annotator.Present || !t.Open || t.Key == outageKey) {
		t.Evidence = c.Evidence.State
	}
	switch {
	case isNews:
		t.open(c, now)
	case t.Key == outageKey && c.Group != t.Groups[0]:
		return // another view of the same end
	case t.untold == 0:
		t.example = c.Event
	}
	t.untold++
}

func (t *topic) isNewInOutage(c *content, now time.Time) bool {
	if !t.Open {
		t.Groups = nil
	}
	if slices.Contains(t.Groups, c.Group) {
		return c.Severity > t.Severity
	}
	t.Groups = append(t.Groups[:min(len(t.Groups), neighbours)], c.Group)
	isAnother := t.closer != nil && c.Slug != NodeDown // after a quick restart, that comes after the start
	return !t.Open || isAnother || IsFatal(c.Milestone) || c.Severity > t.Severity || now.Sub(t.OpenedAt) > aftermath
}

// open makes the next message a full one, and due at once.
func (t *topic) open(c *content, now time.Time) {
	if !t.Open && c.Severity == patterns.Critical && t.LastClosed == c.Group && now.Sub(t.ClosedAt) < flapSpan {
		t.Settle = min(2*t.Settle, 2*flapSpan)
	} else if !t.Open {
		t.Settle = firstSettle
	}
	t.example, t.Title, t.Place = c.Event, headline(c), PlaceOf(&c.Event)
	t.Slug, t.Severity, t.Refusal = c.Slug, c.Severity, c.IsRefusal()
	t.Told, t.postponed, t.QuietUntil, t.OpenedAt = false, false, time.Time{}, now
	t.Open = c.Severity == patterns.Critical || t.Key == outageKey || t.Evidence == annotator.Present
	if i := slices.Index(t.Groups, c.Group); i > 0 {
		t.Groups[0], t.Groups[i] = t.Groups[i], t.Groups[0]
	}
}

// headline also says what an error did to the node.
func headline(c *content) string {
	switch title := TitleOf(&c.Event); c.Milestone {
	case annotator.Crash:
		return "The node crashed: " + title
	case annotator.FailedStart:
		return "The node failed to start: " + title
	default:
		return title
	}
}

// end notes the event that says the problem is over. It is told once that has lasted.
func (t *topic) end(closer annotator.Event, state State, now time.Time) {
	if !t.Open {
		return
	}
	if t.closer == nil {
		t.closeAt = now.Add(t.Settle)
	}
	t.closer, t.closerState = &closer, state
}

// closingTime gives when the closing message is due, or zero if that is not known yet.
func (t *topic) closingTime() time.Time {
	switch {
	case !t.Open || !t.Told:
		return time.Time{}
	case t.closer != nil:
		return t.closeAt
	case t.Evidence == annotator.Absent:
		return t.LastSeen.Add(max(absentQuiet, t.Settle))
	case t.Evidence == "" && t.Key != outageKey: // a node that is down is quiet too
		return t.LastSeen.Add(uncheckedQuiet)
	default:
		return time.Time{}
	}
}

// due gives when the next message is due, and whether there is one.
func (t *topic) due() (time.Time, bool) {
	closing := t.closingTime()
	waitsForClosing := t.Told && t.closer != nil // which will carry the count
	if t.untold > 0 && !waitsForClosing && (closing.IsZero() || t.QuietUntil.Before(closing)) {
		return t.QuietUntil, true
	}
	return closing, !closing.IsZero()
}

func (t *topic) maxInterval() time.Duration {
	if t.Refusal {
		return maxRefusalInterval
	}
	return maxInterval
}

func (t *topic) isStale(now time.Time) bool {
	return !t.busy && !t.Open && t.untold == 0 && now.Sub(t.LastSeen) > t.maxInterval()
}

// compareUrgency puts the node's errors before a module's, so that a noisy game cannot delay them.
func compareUrgency(a, b *topic) int {
	for _, holds := range []func(*topic) bool{
		func(t *topic) bool { return t.Severity == patterns.Critical || t.Open },
		func(t *topic) bool { return !t.example.InModule && t.Severity >= patterns.Error },
		func(t *topic) bool { return !t.Refusal },
	} {
		if result := order.Bools(holds(a), holds(b)); result != 0 {
			return result
		}
	}
	return int(a.Severity) - int(b.Severity)
}
