package incident

import (
	"cmp"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/order"
	"sidenote/patterns"
)

const (
	// The time between two counts doubles up to maxInterval. An alert is forgotten
	// after that much quiet. Refusals are part of a game, so they get a day.
	maxInterval        = time.Hour
	maxRefusalInterval = 24 * time.Hour
	// A problem must stay away for firstSettle before it is called over. Each time
	// that it is back within flapSpan of that, as in a crash loop, the wait doubles.
	firstSettle = 5 * time.Second
	flapSpan    = 2 * time.Minute
	// aftermath is how long systemd and sidenote may go on about one end of the node.
	aftermath = 10 * time.Second
)

// outageKey is that of the one alert about all that says the node is down.
const outageKey = "outage"

// An alert is what a reader has been told of one problem, and what it is still owed.
// The exported fields outlast a restart.
type alert struct {
	// Key is the problem's group, or outageKey.
	Key      string            `json:"key"`
	Title    string            `json:"title"`
	Slug     string            `json:"slug,omitempty"`
	Place    string            `json:"place,omitempty"`
	Severity patterns.Severity `json:"severity"`
	// Groups are those of an outage's problems so far. The first is the one that was told.
	Groups []string `json:"groups,omitempty"`
	// Evidence is that of the latest event which had any, and Finding the slug of the condition that was told.
	Evidence annotator.EvidenceState `json:"evidence,omitempty"`
	Finding  string                  `json:"finding,omitempty"`
	Refusal  bool                    `json:"refusal,omitempty"`
	// Event is an example, and Untold counts the events that no message has covered yet.
	Event  *annotator.Event `json:"event,omitempty"`
	Untold int              `json:"untold,omitempty"`
	// Told is set once the first message is out. Open is set for an alert that needs a closing message, until that is.
	// Closing is set while the reader may have that message already.
	Told    bool `json:"told"`
	Open    bool `json:"open"`
	Closing bool `json:"closing,omitempty"`
	// The next message is due at QuietUntil, and the count after that an Interval later.
	QuietUntil time.Time     `json:"quiet_until"`
	Interval   time.Duration `json:"interval"`
	Settle     time.Duration `json:"settle"`
	OpenedAt   time.Time     `json:"opened_at"`
	// LastClosed is the group whose closing message was sent at ClosedAt.
	LastClosed string    `json:"last_closed,omitempty"`
	ClosedAt   time.Time `json:"closed_at,omitzero"`
	LastSeen   time.Time `json:"last_seen"`

	number int // in the order of their coming
	// was is the title that the reader knows the problem by, if it has become another.
	was string
	// state is the problem's, since overSince if that is not Ongoing.
	state     State
	overSince time.Time
	// version counts the times that it has become news, so that a late delivery is not taken for the new one's.
	version int
	// The first and the last of the attempts at its next message that failed.
	firstFailure, lastFailure time.Time
	notBefore                 time.Time
}

// count notes one more event of the problem.
func (a *alert) count(e *annotator.Event, now time.Time) {
	isNews := e.Severity > a.Severity
	if a.Key == outageKey {
		isNews = a.isNewInOutage(e, now)
	}
	a.LastSeen = now
	a.resume()
	if e.Evidence != nil && (a.Evidence != annotator.Present || !a.Open || a.Key == outageKey) {
		a.Evidence = e.Evidence.State
	}
	switch {
	case isNews:
		a.open(e, now)
	case a.Key == outageKey && e.Group != a.Groups[0]:
		return // another view of the same end
	case a.Untold == 0 && a.Finding == "" && (!a.Open || e.Severity == a.Severity):
		a.Event = e
	}
	a.Untold++
}

func (a *alert) isNewInOutage(e *annotator.Event, now time.Time) bool {
	if !a.Open {
		a.Groups = nil
	}
	if slices.Contains(a.Groups, e.Group) {
		return e.Severity > a.Severity
	}
	a.Groups = append(a.Groups[:min(len(a.Groups), neighbours)], e.Group)
	return !a.Open || IsFatal(e.Milestone) || e.Severity > a.Severity ||
		e.Severity == a.Severity && now.Sub(a.OpenedAt) > aftermath
}

// resume notes that the problem is there. If the reader may have heard that it is over, it is news again.
func (a *alert) resume() {
	a.state, a.overSince = Ongoing, time.Time{}
	if a.Closing {
		a.Closing, a.Told, a.QuietUntil, a.version = false, false, time.Time{}, a.version+1
	}
}

// open makes the next message a full one, and due at once.
func (a *alert) open(e *annotator.Event, now time.Time) {
	if !a.Open && e.Severity == patterns.Critical && a.LastClosed == e.Group && now.Sub(a.ClosedAt) < flapSpan {
		a.Settle = min(2*a.Settle, 2*flapSpan)
	} else if !a.Open {
		a.Settle = firstSettle
	}
	a.Event, a.Title, a.Place = e, headline(e), PlaceOf(e)
	a.Slug, a.Severity, a.Refusal = e.Slug, e.Severity, e.IsRefusal()
	a.Told, a.QuietUntil, a.OpenedAt, a.version = false, time.Time{}, now, a.version+1
	a.Open = a.Open || e.Severity == patterns.Critical || a.Key == outageKey || a.Evidence == annotator.Present
	if i := slices.Index(a.Groups, e.Group); i > 0 {
		a.Groups[0], a.Groups[i] = a.Groups[i], a.Groups[0]
	}
}

// show brings the alert up to the worst that the node shows of its problem.
func (a *alert) show(c *condition, now time.Time) {
	// An entry that the files explain has told of them already, and so has a finding a moment ago.
	isTold := a.Open && c.Severity <= a.Severity &&
		(a.Finding == "" || a.Finding == c.Slug || c.Severity == a.Severity && now.Sub(a.OpenedAt) < aftermath)
	a.Evidence, a.Finding = annotator.Present, c.Slug
	if isTold {
		return
	}
	a.LastSeen = now
	if a.Open && a.Told && a.Title != c.event.Title {
		a.was = a.Title
	}
	a.resume()
	a.open(&c.event, now)
}

// headline also says what an error did to the node.
func headline(e *annotator.Event) string {
	switch title := TitleOf(e); e.Milestone {
	case annotator.Crash:
		return "The node crashed: " + title
	case annotator.FailedStart:
		return "The node failed to start: " + title
	default:
		return title
	}
}

// isDue reports whether the alert has a message for now. When sidenote is about to end, nothing waits.
func (a *alert) isDue(now time.Time, isLastCall bool) bool {
	switch {
	case now.Before(a.notBefore), !a.Open && a.Untold == 0:
		return false
	case !a.Told:
		return !now.Before(a.QuietUntil) || isLastCall && !a.Open
	case a.Open && a.state != Ongoing: // the closing message carries the count
		return now.Sub(a.overSince) >= a.Settle || isLastCall
	default:
		return a.Untold > 0 && (!now.Before(a.QuietUntil) || isLastCall)
	}
}

func (a *alert) maxInterval() time.Duration {
	if a.Refusal {
		return maxRefusalInterval
	}
	return maxInterval
}

func (a *alert) isStale(now time.Time) bool {
	return !a.Open && a.Untold == 0 && now.Sub(a.LastSeen) > a.maxInterval()
}

// mostUrgentFirst puts the node's errors before a module's, so that a noisy game cannot delay them.
func mostUrgentFirst(a, b *alert) int {
	isNodesError := func(a *alert) bool { return a.Severity >= patterns.Error && a.Event != nil && !a.Event.InModule }
	return cmp.Or(
		order.Bools(b.Open, a.Open), order.Bools(isNodesError(b), isNodesError(a)), order.Bools(a.Refusal, b.Refusal),
		a.lastFailure.Compare(b.lastFailure), // a message that is always refused must not hold up the others
		order.Bools(a.Told, b.Told), cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.number, b.number),
	)
}
