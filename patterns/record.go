package patterns

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// SchemaVersion is the version of errlookup's record format that is read and written.
const SchemaVersion = 2

// A Record describes one known error, in errlookup's format.
type Record struct {
	ID               string   `json:"id,omitempty"`
	Repo             string   `json:"repo,omitempty"`
	Slug             string   `json:"slug"`
	ErrorCode        string   `json:"errorCode,omitempty"`
	ErrorMessage     string   `json:"errorMessage,omitempty"`
	MessagePattern   string   `json:"messagePattern"`
	ErrorType        string   `json:"errorType,omitempty"`
	ErrorClass       string   `json:"errorClass,omitempty"`
	HTTPStatus       int      `json:"httpStatus,omitempty"`
	Severity         Severity `json:"severity,omitempty"`
	FilePath         string   `json:"filePath,omitempty"`
	LineNumber       int      `json:"lineNumber,omitempty"`
	GithubURL        string   `json:"githubUrl,omitempty"`
	Documentation    string   `json:"documentation,omitempty"`
	TriggerScenarios string   `json:"triggerScenarios,omitempty"`
	CommonSituations string   `json:"commonSituations,omitempty"`
	Solutions        []string `json:"solutions"`
	ExampleFix       string   `json:"exampleFix,omitempty"`
	HandlingStrategy string   `json:"handlingStrategy,omitempty"`
	ValidationCode   string   `json:"validationCode,omitempty"`
	TypeGuard        string   `json:"typeGuard,omitempty"`
	TryCatchPattern  string   `json:"tryCatchPattern,omitempty"`
	PreventionTips   []string `json:"preventionTips,omitempty"`
	Tags             []string `json:"tags,omitempty"`
	SchemaVersion    int      `json:"schemaVersion,omitempty"`

	// The remaining fields are sidenote's additions.

	// Fault is a stable name that all wordings of one fault share, and Title is one plain line for people.
	Fault string `json:"fault,omitempty"`
	Title string `json:"title,omitempty"`
	// Advice is "specific" when it was written for this message, and "family"
	// when the message shares its subsystem's.
	Advice    string `json:"advice,omitempty"`
	Subsystem string `json:"subsystem,omitempty"`
	Role      Role   `json:"role,omitempty"`
	// Generic marks words that other programs use too. Left unset, the length
	// of the fixed text decides.
	Generic *bool `json:"generic,omitempty"`
	Only    Scope `json:"only,omitempty"`
	// CaptureNames names the pattern's groups where ErrorMessage does not.
	CaptureNames []string `json:"captureNames,omitempty"`
	// OtherFiles are further source files that hold the message, in any release.
	OtherFiles []string `json:"otherFiles,omitempty"`
	// Releases holds versions ("2.8.3") and inclusive ranges ("1.0.0..1.12.0").
	Releases []string `json:"releases,omitempty"`
	// GoneBy is the first later release known to have no such error or warning. Without it, later ones may have it.
	GoneBy string `json:"goneBy,omitempty"`
	// FixedIn is the release that fixed a bug behind the message.
	FixedIn string `json:"fixedIn,omitempty"`
	// Tried is the release of SpacetimeDB on which the first of the Solutions was seen to clear the fault.
	Tried string `json:"tried,omitempty"`
	// Examples must rank this record first, and CounterExamples must not.
	Examples        []string `json:"examples,omitempty"`
	CounterExamples []string `json:"counterExamples,omitempty"`

	// Builtin is set on the records that ship with sidenote.
	Builtin bool `json:"-"`
	// Location is the file and line that the record was loaded from.
	Location string `json:"-"`

	fromIndex bool // from one of errlookup's index files, which hold no fixes
}

// DeriveID computes the record's id as errlookup does.
func (r *Record) DeriveID() string {
	return hashID(r.Repo, cmp.Or(r.ErrorCode, r.ErrorMessage), r.FilePath)
}

// DistinctID is the id for a record that shares its [Record.DeriveID] with another record. It also depends on the slug.
func (r *Record) DistinctID() string { return hashID(r.DeriveID(), r.Slug) }

func hashID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x01")))
	return hex.EncodeToString(sum[:8])
}

// IsSameFault reports whether two records are the same record, or are wordings of one fault.
func (r *Record) IsSameFault(other *Record) bool {
	return r == other || r.Fault != "" && r.Fault == other.Fault
}

// A Role says how a record ranks against the errors that follow it in an entry. A record without a role ranks below
// those errors, since they are its causes.
type Role string

const (
	// Wrapper only passes another error on, and never outranks it.
	Wrapper Role = "wrapper"
	// Final is the diagnosis itself: what follows is detail or someone else's text.
	Final Role = "final"
)

// A Scope limits a record to a module's text, or to all other text. A record without a scope applies anywhere.
type Scope string

const (
	// InModule limits a record to a module's log and to panics in a module's source.
	InModule Scope = "module"
	// OutsideModule limits a record to everything else.
	OutsideModule Scope = "outside-module"
	// InCheck marks the advice for a finding of `sidenote check`. It matches no text.
	InCheck Scope = "check"
	// InQuestion marks the answer to a question that a person asks in their own words. It matches no log.
	InQuestion Scope = "question"
)

// MatchesLogs reports whether a record of this scope is the text of an error.
func (s Scope) MatchesLogs() bool { return s != InCheck && s != InQuestion }

// Severity is the harm that an error does. The zero value is none.
type Severity uint8

// The severities, least harmful first.
const (
	Info Severity = iota + 1
	Warning
	Error
	Critical
)

var severityNames = []string{"", "info", "warning", "error", "critical"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name in any letter case.
func (s *Severity) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.TrimSpace(string(text)))
	if name == "warn" {
		name = "warning"
	}
	i := slices.Index(severityNames, name)
	if i < 0 {
		return fmt.Errorf("unknown severity %q: use info, warning, error or critical", text)
	}
	*s = Severity(i)
	return nil
}
