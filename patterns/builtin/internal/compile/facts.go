package compile

import "sidenote/patterns"

// Repo is the repository whose messages the facts describe.
const Repo = "clockworklabs/SpacetimeDB"

// A Fact is one line of facts/SUBSYSTEM.jsonl, with what the source says about a message.
type Fact struct {
	Slug string `json:"slug"`
	// Message is in the syntax of [patterns.PatternOf].
	Message string `json:"message"`
	// Names has one name for each group of the pattern, where Message leaves any unnamed.
	Names    []string          `json:"names,omitempty"`
	Type     string            `json:"type"`
	Severity patterns.Severity `json:"severity"`
	// File and Line are those of the newest release that has the message.
	File       string   `json:"file"`
	Line       int      `json:"line"`
	OtherFiles []string `json:"otherFiles,omitempty"`
	Releases   []string `json:"releases"`
}

// A Release is one line of releases.jsonl, which is ordered oldest first.
type Release struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
}
