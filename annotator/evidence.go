package annotator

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
