package metrics

// A Node is the state of the node that is being watched.
type Node struct {
	// Known is set once it can be told whether the node is Up: running, and answering if it can be asked.
	Known, Up bool
	Databases []Database
}

// A Database is one of a node's. State is "opens", "failing", "empty", "at-risk" or "unknown".
type Database struct{ Name, Identity, State string }

// SetNode adds the series about a node. The function is called for each request, from any goroutine.
func (s *Sink) SetNode(node func() Node) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.node = node
}
