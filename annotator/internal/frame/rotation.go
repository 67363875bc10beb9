package frame

import (
	"slices"

	"sidenote/annotator/internal/dialect"
)

// A file is one that a stream has gone on in after a rotation. The zero value is the stream's first file.
type file struct {
	path  string
	start int64 // in the stream
}

// NextFile goes on in a log's next file if the rotation may have split a record or an error, and reports whether it
// does. Positions count on through the files, but each entry gets the path and offset of its first line.
func (f *Framer) NextFile(path string) bool {
	if len(f.unfinished.Bytes) > 0 || f.exports.WantsEveryLine() || f.Unread != "" {
		return false
	}
	f.releasePreamble()
	f.releaseOrdered()
	if f.order.newestFirst || f.exports.Held() == 0 && !slices.ContainsFunc(f.open, (*pending).isError) {
		return false
	}
	for len(f.files) > 1 && f.files[1].start <= f.Safe().Offset {
		f.files = f.files[1:]
	}
	f.files, f.Path = append(f.files, file{path, f.offset}), path
	return true
}

// AwaitsPiece reports whether a split line lacks its end, which may come only in the next file.
func (f *Framer) AwaitsPiece() bool { return f.exports.AwaitsPiece() }

func (p *pending) isError() bool {
	return dialect.IsRecognised(p.Kind, dialect.View(p.text.Bytes)) && !p.Level.BelowWarn() || p.takesFrames()
}

func (j *joiner) fileAt(offset int64) (found file) {
	for _, f := range j.files {
		if f.start <= offset {
			found = f
		}
	}
	return found
}
