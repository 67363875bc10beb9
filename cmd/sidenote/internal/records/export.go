package records

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/patterns"
)

// Export prints records as JSON lines in errlookup's format, with further fields that say how each was found.
func Export(w io.Writer, catalog *patterns.Catalog, answers []ask.Answer) error {
	ids := ask.IDs(catalog.Records())
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i := range answers {
		answer := &answers[i]
		line := struct {
			*patterns.Record
			Captures    annotator.Captures `json:"captures,omitempty"`
			Approximate bool               `json:"approximate,omitempty"`
			Seen        int                `json:"seen,omitempty"`
			Event       *annotator.Event   `json:"event,omitempty"`
		}{Approximate: answer.Approximate, Captures: answer.Event.Captures, Seen: answer.Seen}
		if answer.Record != nil {
			whole := *answer.Record
			whole.ID, whole.SchemaVersion = cmp.Or(ids[answer.Record], whole.DistinctID()), patterns.SchemaVersion
			whole.Solutions = append([]string{}, answer.Steps()...) // empty, never null
			line.Record = &whole
		}
		if answer.Seen > 0 {
			line.Event = &answer.Event
		}
		if err := encoder.Encode(&line); err != nil {
			return err
		}
	}
	return out.Flush()
}
