package annotator

// Evidence says whether the node shows a fault now.
type Evidence struct {
	State  EvidenceState `json:"state"`
	Detail string        `json:"detail"`
}

// An EvidenceState is what an observation of the node showed.
type EvidenceState string

// The states.
const (
	Present EvidenceState = "present"
	Absent  EvidenceState = "absent"
)

// Is reports whether there is evidence, and in this state.
func (e *Evidence) Is(state EvidenceState) bool { return e != nil && e.State == state }
