package commitlog

import "io"

// An Edit is a change that is applied while a segment is read, to try out a recovery. The file is not written.
type Edit struct {
	Patches []Patch
	// The bytes from CutFrom up to CutTo are taken out, after the patches.
	CutFrom, CutTo int64
}

// A Patch overwrites the bytes at a position, with Data or else with Zeros zero bytes.
type Patch struct {
	Position int64
	Data     []byte
	Zeros    int64
}

// IsZero reports whether the edit changes nothing.
func (e Edit) IsZero() bool { return len(e.Patches) == 0 && e.CutFrom == e.CutTo }

// SizeAfter gives the size that a file of this size would have.
func (e Edit) SizeAfter(size int64) int64 { return size - (min(e.CutTo, size) - min(e.CutFrom, size)) }

type edited struct {
	file io.ReaderAt
	Edit
}

func (e edited) ReadAt(p []byte, position int64) (int, error) {
	before := min(max(e.CutFrom-position, 0), int64(len(p)))
	n, err := e.readPatched(p[:before], position)
	if err != nil {
		return n, err
	}
	more, err := e.readPatched(p[before:], position+before+e.CutTo-e.CutFrom)
	return n + more, err
}

func (e edited) readPatched(p []byte, position int64) (int, error) {
	n, err := e.file.ReadAt(p, position)
	for _, patch := range e.Patches {
		from := max(patch.Position, position)
		to := min(patch.Position+int64(len(patch.Data))+patch.Zeros, position+int64(n))
		if from >= to {
			continue
		}
		part := p[from-position : to-position]
		clear(part)
		if patch.Data != nil {
			copy(part, patch.Data[from-patch.Position:])
		}
	}
	return n, err
}
