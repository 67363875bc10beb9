package annotator

import (
	"encoding/binary"
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

// The lines of one logging call differ only in their values, and their fixed words are what slows a scan. So a scanner
// keeps a sample of each call with its hits, and scans of a later line only the stretch in which it differs.

const (
	sampleBits     = 11 // of the number of samples
	maxSampleBytes = 1024
	maxKeptHits    = 64 // of an entry, whose memory is used again
)

// A sample is a line of the node without its time. It is taken when its call comes to the slot twice in a row.
type sample struct {
	call, lastCall uint64
	text           string
	hits           []patterns.Hit
}

// A scanner finds the hits of a block's entries.
type scanner struct {
	matcher *patterns.Matcher
	samples [1 << sampleBits]sample
	// stretches is the text that is scanned, with a newline after each entry's.
	stretches []byte
	found     []patterns.Hit
	byEntry   [blockEntries][]patterns.Hit
}

// scan gives each entry's hits. Only their literals count, and one may come twice.
func (s *scanner) scan(entries []framed) [][]patterns.Hit {
	s.stretches = s.stretches[:0]
	ends := make([]uint32, 0, blockEntries)
	for i := range entries {
		if s.byEntry[i] = s.byEntry[i][:0]; cap(s.byEntry[i]) > maxKeptHits {
			s.byEntry[i] = nil
		}
		text := entries[i].text
		if entries[i].Kind == dialect.Node && len(text) <= maxSampleBytes {
			text = s.difference(text, &s.byEntry[i])
		}
		s.stretches = append(append(s.stretches, text...), '\n')
		ends = append(ends, uint32(len(s.stretches)))
	}
	s.found = s.matcher.Scan(s.found[:0], s.stretches)
	for _, hit := range s.found {
		i, _ := slices.BinarySearch(ends, hit.End)
		s.byEntry[i] = append(s.byEntry[i], hit)
	}
	return s.byEntry[:len(entries)]
}

// difference adds the hits that a line shares with its sample, and gives the stretch that holds all others.
func (s *scanner) difference(line string, hits *[]patterns.Hit) string {
	_, line = dialect.CutStamp(line)
	call := callOf(line)
	like := &s.samples[call>>(64-sampleBits)]
	if like.call != call && like.lastCall == call {
		*like = sample{call: call, text: strings.Clone(line), hits: s.matcher.Scan(nil, []byte(line))}
	}
	if like.lastCall = call; line == like.text {
		*hits = append(*hits, like.hits...)
		return ""
	}
	const reach = patterns.MaxHitLength
	head, tail := commonEnds(line, like.text)
	for _, hit := range like.hits {
		if end := int(hit.End); end <= head || end-reach >= len(like.text)-tail {
			*hits = append(*hits, hit)
		}
	}
	return line[max(0, head+1-reach):min(len(line), len(line)-tail+reach-1)]
}

// callOf hashes what stands around a line's first dot: the end of the file's name, the line number, and the first
// letters of the message. A poor guess costs only time.
func callOf(line string) uint64 {
	const before, after, factor = 3, 13, 0x9E3779B97F4A7C15
	dot := strings.IndexByte(line, '.')
	if dot < before || dot+after > len(line) {
		return 0
	}
	return (wordAt(line, dot-before)*factor ^ wordAt(line, dot+after-8) + uint64(dot)) * factor
}

func wordAt(s string, at int) uint64 { return binary.LittleEndian.Uint64([]byte(s[at : at+8])) }

// commonEnds counts the bytes with which both strings start, and those with which both end, eight at a time.
func commonEnds(a, b string) (head, tail int) {
	size := min(len(a), len(b))
	for head+8 <= size && wordAt(a, head) == wordAt(b, head) {
		head += 8
	}
	for head+tail+8 <= size && wordAt(a, len(a)-tail-8) == wordAt(b, len(b)-tail-8) {
		tail += 8
	}
	return head, tail
}
