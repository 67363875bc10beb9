package commitlog

import (
	"errors"
	"io"

	"sidenote/internal/node/internal/raw"
)

// A file in zstd's seekable format ends with a table: a header, each frame's two sizes, and a footer.
const (
	tableHeaderMagic, tableHeaderSize = 0x184d2a5e, 8
	tableFooterMagic, tableFooterSize = 0x8f92eab1, 9
	withChecksums, reservedBits       = 0x80, 0x7c

	// The node writes frames of 4 KiB.
	maxFrames    = 4 << 20
	maxFrameSize = 16 << 20
)

// errBadTable means that the table is so damaged that the node refuses the file.
var errBadTable = errors.New("damaged seek table")

// locateTable gives where the table's entries are. Their count is 0 if there is no table.
func locateTable(file io.ReaderAt, size int64) (start, count, entrySize int64, _ error) {
	footer, header := make([]byte, tableFooterSize), make([]byte, tableHeaderSize)
	if _, err := file.ReadAt(footer, max(0, size-tableFooterSize)); err != nil ||
		le.Uint32(footer[5:]) != tableFooterMagic {
		return 0, 0, 0, err
	}
	count, entrySize = int64(le.Uint32(footer)), 8
	if footer[4]&withChecksums != 0 {
		entrySize += 4
	}
	start = size - tableFooterSize - count*entrySize
	if start < tableHeaderSize || footer[4]&reservedBits != 0 {
		return 0, 0, 0, errBadTable
	}
	if _, err := file.ReadAt(header, start-tableHeaderSize); err != nil {
		return 0, 0, 0, err
	}
	if le.Uint32(header) != tableHeaderMagic || int64(le.Uint32(header[4:])) != size-start {
		return 0, 0, 0, errBadTable
	}
	return start, count, entrySize, nil
}

// readSeekTable gives nil if there is no table, or its sizes cannot be right.
func readSeekTable(file io.ReaderAt, size int64) ([]boundary, error) {
	start, count, entrySize, err := locateTable(file, size)
	if count == 0 || count > maxFrames {
		return nil, err
	}
	table := raw.Cursor{Rest: make([]byte, count*entrySize)}
	if _, err := file.ReadAt(table.Rest, start); err != nil {
		return nil, err
	}
	bounds := make([]boundary, 1, count+1)
	for i := range count {
		stored, plain := int64(table.Uint(4)), int64(table.Uint(4))
		table.Bytes(uint64(entrySize - 8))
		// All frames but the last are as long as the first. The last may be shorter.
		if plain > maxFrameSize || i > 0 && (plain > bounds[1].plain || i < count-1 && plain < bounds[1].plain) {
			return nil, nil
		}
		bounds = append(bounds, boundary{bounds[i].stored + stored, bounds[i].plain + plain})
	}
	if end := bounds[count]; end.stored != start-tableHeaderSize || end.plain > maxUnpacked {
		return nil, nil
	}
	return bounds, nil
}

// mendTable looks for one flipped bit in the table's footer, and then in its header.
func (f *File) mendTable() []Patch {
	file, footer := f.frames().file, make([]byte, tableFooterSize)
	if _, err := file.ReadAt(footer, f.diskSize-tableFooterSize); err != nil {
		return nil
	}
	header := f.diskSize - tableFooterSize - 8*int64(le.Uint32(footer)) - tableHeaderSize
	for _, start := range []int64{f.diskSize - tableFooterSize, max(header, 0)} {
		trial := Patch{Position: start, Data: make([]byte, tableHeaderSize)}
		if _, err := file.ReadAt(trial.Data, start); err != nil {
			continue
		}
		if at, found := raw.TryFlips(trial.Data, func() bool {
			_, count, _, _ := locateTable(edited{file, Edit{Patches: []Patch{trial}}}, f.diskSize)
			return count > 0
		}); found {
			return []Patch{{Position: start + int64(at), Data: trial.Data[at:][:1]}}
		}
	}
	return nil
}
