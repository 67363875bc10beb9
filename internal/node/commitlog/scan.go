package commitlog

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"
)

// Bounds on the work that one damaged segment can cause. The search itself is linear.
const (
	maxRuns = 1000
	// searchBudget bounds the bytes that are checksummed for false leads.
	searchBudget = 1 << 30
)

// A Run is a row of sound commits with consecutive numbers. Only a scan's first run can be empty.
type Run struct {
	Start, End int64
	// First is its first transaction, and Next is the transaction after its last.
	First, Next uint64
	Head, Tail  Commit
	// From and Until are the first and last times that its commits give.
	From, Until time.Time
	// AfterBlank is the place after its last blank commit, or zero. Only a recovery writes blank commits.
	AfterBlank Entry
	// Stop says what is at End, and Claimed what the header there says.
	Stop    Stop
	Claimed Commit
}

// Count gives the number of its transactions.
func (r Run) Count() uint64 { return r.Next - r.First }

// A Scan is what lies between a position and the end of a segment.
type Scan struct {
	Runs []Run
	// Abandoned is set if the search for further runs gave up.
	Abandoned bool
}

// Scan reads from an entry to the segment's end. After damage, it searches for the next sound commit.
func (f *File) Scan(from Entry) (scan Scan) {
	budget := int64(searchBudget)
	for {
		run := f.run(from)
		scan.Runs = append(scan.Runs, run)
		next, found := run.Claimed, run.Stop == Jump
		if run.Stop == Short || run.Stop == Mismatch {
			next, found = f.search(run, &budget)
		}
		if !found || len(scan.Runs) == maxRuns {
			scan.Abandoned = found || budget < 0
			return scan
		}
		from = Entry{next.First, next.Position}
	}
}

// run reads sound commits up to the first stop.
func (f *File) run(from Entry) Run {
	r := Run{Start: from.Position, End: from.Position, First: from.Transaction, Next: from.Transaction}
	for singlyUntil := int64(0); ; {
		if r.End > r.Start && r.End >= singlyUntil {
			singlyUntil = f.addWindow(&r)
		}
		c, stop := f.CommitAt(r.End)
		if stop == Sound && c.First != r.Next {
			stop = Jump
		}
		if stop != Sound {
			r.Stop, r.Claimed = stop, c
			return r
		}
		if r.End == r.Start {
			r.Head = c
		}
		r.Tail, r.End, r.Next = c, c.End(), c.Next()
		r.addPayload(f.payloadStart(c))
	}
}

// addPayload records the time in a sound commit's payload, or that the commit is blank.
func (r *Run) addPayload(payload []byte) {
	if _, at := inputs(payload); !at.IsZero() {
		r.From, r.Until = cmp.Or(r.From, at), at
	} else if len(payload) > 0 && payload[0] == 0 {
		r.AfterBlank = Entry{r.Next, r.End}
	}
}

// crcReset lets one CRC cover many commits. If it is xored into a commit's right checksum,
// a CRC that has run over the commit and that checksum is back in its initial state.
const crcReset = 0x9be09bab

// addWindow adds the commits that lie whole in the window to a run. One CRC over them all is several
// times as fast as one for each. If that CRC fails, it adds no commit, and gives the position up to
// which the commits must be checked singly.
func (f *File) addWindow(r *Run) (singlyUntil int64) {
	window, next := f.peek(r.End, framingSize), r.Next
	end, last, firstCall, lastCall := 0, -1, -1, -1
	for len(window)-end > framingSize {
		commit := window[end:]
		size, flags := framingSize+int64(le.Uint32(commit[18:])), commit[CommitHeaderSize]
		if size > int64(len(commit)) || le.Uint64(commit) != next || flags == 0 {
			break
		}
		if flags&hasInputs != 0 {
			lastCall = end
			if firstCall < 0 {
				firstCall = end
			}
		}
		checksum := commit[size-checksumSize:]
		le.PutUint32(checksum, le.Uint32(checksum)^crcReset)
		next, last, end = next+uint64(le.Uint16(commit[16:])), end, end+int(size)
	}
	if end == 0 {
		return 0
	}
	f.window, f.start = window[end:], r.End+int64(end) // the altered checksums must not be read again
	if crc32.Checksum(window[:end], castagnoli) != 0 {
		return f.start
	}
	for _, at := range []int{firstCall, lastCall} {
		if at >= 0 {
			r.addPayload(window[at+CommitHeaderSize : at+int(parseHeader(window[at:], 0).Size)-checksumSize])
		}
	}
	r.Tail = parseHeader(window[last:], r.End+int64(last))
	r.Tail.Checksum, r.End, r.Next = le.Uint32(window[end-checksumSize:])^crcReset, f.start, next
	return 0
}

// search goes byte by byte from the end of a run to the next sound commit with a plausible number.
func (f *File) search(after Run, budget *int64) (_ Commit, found bool) {
	const maxJump = 1 << 32
	for position := after.End + 1; *budget >= 0; position++ {
		window := f.peek(position, framingSize)
		if len(window) < framingSize {
			break
		}
		i := 0
		for ; i < len(window)-framingSize; i++ {
			header := window[i : i+CommitHeaderSize]
			if le.Uint64(header[8:]) == 0 && le.Uint16(header[16:]) != 0 && le.Uint64(header)-after.Next < maxJump {
				break
			}
		}
		position += int64(i)
		switch c, stop := f.CommitAt(position); {
		case stop == Sound && c.First >= after.Next:
			return c, true
		case stop != Short:
			*budget -= c.Size
		}
	}
	return Commit{}, false
}

// Points reports whether an index entry leads to a sound commit with its number.
func (f *File) Points(entry Entry) bool {
	if f.Claimed(entry.Position).First != entry.Transaction {
		return false
	}
	_, stop := f.CommitAt(entry.Position)
	return stop == Sound
}

// LastSound gives the last entry that [File.Points] accepts.
func (f *File) LastSound(index []Entry) (_ Entry, found bool) {
	for _, entry := range slices.Backward(index) {
		if f.Points(entry) {
			return entry, true
		}
	}
	return Entry{}, false
}

// TimeAt gives the first time that is found in 100 commits from a position on, of a transaction or a later one.
func (f *File) TimeAt(position int64, transaction uint64) time.Time {
	for left := 100; left > 0; {
		c := f.Claimed(position)
		if c.Size == 0 || c.End() > f.Size {
			break
		}
		if position = c.End(); c.First < transaction {
			continue
		}
		if _, at := f.Call(c); !at.IsZero() {
			return at
		}
		left--
	}
	return time.Time{}
}
