package export

import (
	"encoding/csv"
	"errors"
	"strings"
)

// maxColumns bounds the cells of a row, because each cell takes memory however short it is.
const maxColumns = 4096

// A splitter cuts rows into cells.
type splitter struct {
	separator string
	input     strings.Reader
	reader    *csv.Reader // of input, which holds one row at a time
}

// split gives the cells of one row. It gives none if the row is broken or too wide, or has an unclosed quote.
func (s *splitter) split(row string) (cells []string, unclosed bool) {
	if strings.Contains(row, `"`) && s.separatorsOutsideQuotes(row) < maxColumns {
		cells, err := s.decode(row)
		if err == nil {
			return cells, false
		}
		if errors.Is(err, csv.ErrQuote) && hasOddQuotes(row) {
			return nil, true
		}
	}
	// Some tools never quote a cell, so quotes that break the rules of CSV are the message's own.
	// Such a tool cannot write a row of several lines.
	if strings.Contains(row, "\n") || strings.Count(row, s.separator) >= maxColumns {
		return nil, false
	}
	return strings.Split(row, s.separator), false
}

func (s *splitter) decode(row string) ([]string, error) {
	if s.reader == nil {
		s.reader = csv.NewReader(&s.input)
		s.reader.FieldsPerRecord, s.reader.ReuseRecord = -1, true
	}
	s.reader.Comma = rune(s.separator[0])
	s.input.Reset(row)
	cells, err := s.reader.Read()
	s.input.Reset("")
	if err != nil || len(row) > maxKeptBuffer { // the reader holds the rest of a broken row, or huge buffers
		s.reader = nil
	}
	return cells, err
}

func (s *splitter) separatorsOutsideQuotes(row string) (count int) {
	outside := true
	for part := range strings.SplitSeq(row, `"`) {
		if outside {
			count += strings.Count(part, s.separator)
		}
		outside = !outside
	}
	return count
}

func hasOddQuotes(text string) bool { return strings.Count(text, `"`)%2 == 1 }
