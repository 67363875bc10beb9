package sources

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"time"
)

// A stamp is the time that starts an entry of the node's log. The node writes
// the same one to stdout and to its file, in a form that sorts as text.
const stampLayout = "2006-01-02T15:04:05.000000Z"

var stampPattern = regexp.MustCompile(`(?m)^(?:\x1b\[[\d;]*m)*(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z)`)

// stampOf gives the stamp that a line starts with, or "".
func stampOf(line string) string {
	if found := stampPattern.FindStringSubmatch(line[:min(len(line), 48)]); found != nil {
		return found[1]
	}
	return ""
}

// A nodeLog tells which entries a node's log files hold. That a file exists is
// not enough: the node may run with disk logging off, or its disk may be full.
type nodeLog struct {
	dataDir     string
	list        func() []string
	first, last string // stamps
	behind      bool   // whether the files lacked the last entry asked about
}

// nodeLogAmong finds the node's log among files to be read, or gives nil.
func nodeLogAmong(paths []string) *nodeLog {
	var dataDir string
	var logs []string
	for _, path := range paths {
		info := fileInfo(path)
		if info.Node == path || info.Replica != "" {
			continue
		}
		if dataDir = cmp.Or(dataDir, info.Node); info.Node != dataDir {
			return nil // of several nodes, any may be the journal's
		}
		logs = append(logs, path)
	}
	if logs == nil {
		return nil
	}
	return &nodeLog{dataDir: dataDir, list: func() []string { return logs }}
}

// holds reports whether the files reach from before an entry's stamp to it or beyond.
func (n *nodeLog) holds(stamp string) bool {
	// The node writes to stdout first, so the file gets a moment to catch up.
	const patience, pause = 100 * time.Millisecond, 5 * time.Millisecond
	for start := time.Now(); stamp > n.last; time.Sleep(pause) {
		if n.look(); stamp <= n.last || n.behind || time.Since(start) > patience {
			break
		}
	}
	n.behind = stamp > n.last
	return !n.behind && stamp >= n.first
}

func (n *nodeLog) look() {
	paths := n.list()
	if n.last == "" { // the start is kept, since what is rotated away later has been read
		n.first = ""
		for _, path := range paths {
			if first := firstStamp(path); first != "" {
				n.first = min(cmp.Or(n.first, first), first)
			}
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			n.last = max(n.last, n.lastStamp(path, info))
		}
	}
}

// stampWindow is how much of a file's start or end is searched for a stamp.
const stampWindow = 8 << 10

func firstStamp(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := openText(file)
	if err != nil {
		return ""
	}
	defer func() { _ = text.Close() }()
	head, _ := io.ReadAll(io.LimitReader(text, stampWindow)) // whatever could be read will do
	if found := stampPattern.FindSubmatch(head); found != nil {
		return string(found[1])
	}
	return ""
}

// lastStamp gives the latest stamp in a file, or "" if it cannot be later than those seen.
func (n *nodeLog) lastStamp(path string, info os.FileInfo) (last string) {
	const clockTick = 2 * time.Second // file times are coarse
	if info.ModTime().Add(clockTick).UTC().Format(stampLayout) < n.last {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-stampWindow), stampWindow))
	for _, found := range stampPattern.FindAllSubmatch(tail, -1) {
		last = max(last, string(found[1])) // threads write a little out of order
	}
	if last == "" && firstStamp(path) != "" { // compressed, or ending in a long entry
		return info.ModTime().Add(10 * time.Millisecond).UTC().Format(stampLayout)
	}
	return last
}
