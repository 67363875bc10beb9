package annotator

// A Witness looks at a node itself, to confirm or refute what its logs claim.
type Witness interface {
	// Examine is given each problem before the sink, in order, from one goroutine.
	// It may set the event's Evidence, and correct what the evidence contradicts.
	// It holds up all later events, so it must be quick.
	Examine(e *Event)
}

// Evidence says whether the node shows a fault now.
type Evidence struct {
	State  EvidenceState `json:"state"`
	Detail string        `json:"detail"`
}

// An EvidenceState is the answer of a look at the node.
type EvidenceState string

// The answers.
const (
	Present EvidenceState = "present"
	Absent  EvidenceState = "absent"
)

// Is reports whether there is evidence, and in this state.
func (e *Evidence) Is(state EvidenceState) bool { return e != nil && e.State == state }
