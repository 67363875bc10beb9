package logfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
	"sidenote/sources/internal/folders"
)

var seeds = flag.Uint64("seeds", 150, "how many random histories to play")

// TestAnyInterleaving puts polls, pieces of polls and restarts between the single steps of rotations, and of
// replacing the folder with a copy or a backup. Every line must come once and in order, and no gap be reported.
func TestAnyInterleaving(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			play(t, seed, 0, func(w *world) {
				for range 12 {
					switch n := w.rand.IntN(11); {
					case n < 4:
						w.write()
					case n < 8:
						w.rotate()
					case n < 9 || w.channel != annotator.NodeLog:
						w.replaceFolder()
					default:
						w.restoreFolder()
					}
				}
			})
		})
	}
}

func TestFileThatWasEmptyWhenFirstSeenIsTheOlderOne(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		w.steady = true
		w.poll()
		w.write()
		w.copy(w.path, w.path+".1", slices.Clone)
		w.must(os.Truncate(w.path, 0))
		w.write()
	})
}

func TestQuietLogWhoseCopyIsCompressedIsNoGap(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		w.steady = true
		w.writeAndKeep()
		w.copy(w.path, w.path+".1", slices.Clone)
		w.must(os.Truncate(w.path, 0))
		w.poll()
		w.poll()
		w.compress(w.path + ".1")
		w.idle()
		w.write()
	})
}

func TestFileRemovedDuringTheFirstPollIsNoGapAtOnce(t *testing.T) {
	for accesses := range 30 {
		play(t, 0, 0, func(w *world) {
			w.steady = true
			w.writeAndKeep()
			w.idle()
			w.must(os.Rename(w.path, w.path+".1"))
			w.reopen()
			w.copy(w.path+".1", w.path+".1.gz", w.pack)
			w.restart()
			w.pollPartly(accesses)
			w.must(os.Remove(w.path + ".1"))
			w.poll()
			w.write()
		})
	}
}

func TestOlderFileThatMovesDuringAPollIsReadFirst(t *testing.T) {
	for accesses := range 30 {
		play(t, 0, 0, func(w *world) {
			w.steady = true
			w.must(errors.Join(os.Rename(w.path, w.path+".1"), os.WriteFile(w.path, nil, 0o600)))
			w.poll()
			w.write()
			w.reopen()
			w.write()
			w.pollPartly(accesses)
			w.must(os.Rename(w.path+".1", w.path+".2"))
		})
	}
}

func TestLaterCopyOfTheSameSizeIsAwaitedToo(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		w.steady = true
		dir := filepath.Dir(w.path)
		rotated := w.writeAndKeep()
		w.must(os.Rename(w.path, w.path+".1"))
		w.reopen()
		var live []byte
		for len(live) <= 2*len(rotated) {
			live = w.writeAndKeep()
		}
		w.putInPlace(w.backUp())
		w.poll()
		w.wait(linger)
		w.poll()
		w.must(errors.Join(os.Rename(dir, dir+".old"), os.Mkdir(dir, 0o700)))
		w.must(os.WriteFile(w.path, live[:len(rotated)], 0o600))
		w.poll()
		w.must(os.WriteFile(w.path, live, 0o600))
	})
}

func TestEarlierCopyTakesTheFoldersPlace(t *testing.T) {
	for name, pause := range map[string]time.Duration{"written at once": 0, "written later": time.Hour} {
		t.Run(name, func(t *testing.T) {
			play(t, 0, 0, func(w *world) {
				w.steady = true
				dir := filepath.Dir(w.path)
				w.write()
				w.must(os.CopyFS(dir+".copy", os.DirFS(dir)))
				w.write()
				w.poll()
				w.must(errors.Join(os.RemoveAll(dir), os.Rename(dir+".copy", dir)))
				for range min(pause, 3) {
					w.poll()
					w.wait(pause)
				}
				w.reopen()
				w.write()
			})
		})
	}
}

// restore has the reader see a file take the log's place, in a new folder, long after the old folder went.
func (w *world) restore(text []byte) {
	w.must(os.RemoveAll(filepath.Dir(w.path)))
	w.idle()
	w.must(errors.Join(os.Mkdir(filepath.Dir(w.path), 0o700), os.WriteFile(w.path, text, 0o600)))
	w.reopen()
	w.idle()
}

func (w *world) idle() {
	for range 4 {
		w.poll()
		w.wait(longLinger)
	}
}

// writeAndKeep writes, lets the reader catch up, and gives the log's text.
func (w *world) writeAndKeep() []byte {
	w.write()
	w.poll()
	text, err := os.ReadFile(w.path)
	w.must(err)
	return text
}

func TestRestoreThatStallsOrIsDoneAgain(t *testing.T) {
	play(t, 1, 0, func(w *world) {
		w.steady = true
		first, second, third := w.writeAndKeep(), w.writeAndKeep(), w.writeAndKeep()
		w.restore(second[:len(first)+10])
		_, err := w.writer.Write(second[len(first)+10:])
		w.must(err)
		w.restore(first)
		w.restore(third)
		w.write()
	})
}

func TestRestoreAfterAStateWithoutTimes(t *testing.T) {
	for _, name := range []string{"open", "closed"} {
		t.Run(name, func(t *testing.T) {
			play(t, 1, 0, func(w *world) {
				w.steady = true
				backup := w.writeAndKeep()
				w.writeAndKeep()
				if name == "closed" {
					lastEntry := time.Date(2020, 3, 1, 10, 0, 0, (w.written-1)*1000, time.UTC)
					w.must(os.Chtimes(w.path, lastEntry, lastEntry))
				}
				w.idle()
				w.restart()
				w.idle()
				w.log.parts[0].LastEntry = 0
				w.restart()
				w.idle()
				w.restore(backup)
				w.write()
			})
		})
	}
}

func TestRestoreLosesNothingIfTheClockWasSetBack(t *testing.T) {
	play(t, 1, 0, func(w *world) {
		w.steady = true
		const healthy = "2020-03-01T09:00:00.000000Z  INFO crates/a.rs:1: first\n"
		_, err := w.writer.WriteString(healthy + strings.Replace(healthy, "2020", "2999", 1))
		w.must(err)
		w.poll()
		w.restore([]byte(healthy))
		w.write()
	})
}

func TestRestartJustAfterTheFolderWentIsNoGap(t *testing.T) {
	play(t, 1, 0, func(w *world) {
		w.steady = true
		w.write()
		w.idle()
		w.must(os.RemoveAll(filepath.Dir(w.path)))
		w.poll()
		w.restart()
		w.restore(nil)
		w.write()
	})
}

func TestFolderThatIsRemovedAFileAtATime(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		w.steady = true
		dir := filepath.Dir(w.path)
		w.write()
		w.must(os.Rename(w.path, w.path+".1"))
		w.reopen()
		w.write()
		for range 3 { // until the rotated file is closed
			w.poll()
			w.wait(linger)
		}
		w.must(os.CopyFS(dir+".copy", os.DirFS(dir)))
		for _, path := range []string{w.path + ".1", w.path, dir} {
			w.must(os.Remove(path))
			w.poll()
		}
		w.must(os.Rename(dir+".copy", dir))
		w.reopen()
		w.write()
	})
}

func TestRemovedLogIsReadUntilItHasLongBeenQuiet(t *testing.T) {
	play(t, 0, 1, func(w *world) {
		w.write()
		w.poll()
		w.must(os.Remove(w.path))
		w.steady = true
		for range 4 {
			w.poll()
			w.wait(longLinger - time.Second)
			w.poll()
			w.write()
		}
		w.poll()
		w.wait(longLinger)
		w.poll()
		if len(w.log.parts) > 0 {
			t.Error("the file is still held")
		}
	})
}

func TestPausesInABacklogSplitNoEntry(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		rest := strings.Repeat("\n    "+strings.Repeat("x", 200), 40) + " end\n"
		for ; w.written < turnSize/len(rest)+10; w.written++ {
			_, err := fmt.Fprintf(w.writer, "2026-03-01T10:00:00.000000Z ERROR a.rs:1: n=%d x%s", w.written, rest)
			w.must(err)
		}
		if need := w.log.Poll(w.now, func() bool { return true }); need != Now {
			t.Error("the backlog was read in one turn")
		}
	})
}

func TestBusyLogsBeyondTheDescriptorsKeepNoStreams(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		w.set.MaxOpen = 4
		var logs []*Log
		for ; w.written < 20; w.written++ {
			path := filepath.Join(t.TempDir(), "module.log")
			record := fmt.Appendf(nil, `{"level":"Error","ts":1,"message":"n=%d end"}`+"\n", w.written)
			w.must(os.WriteFile(path, record, 0o600))
			log := w.set.Add(annotator.StreamInfo{Path: path, Channel: annotator.ModuleLog}, "*", Saved{})
			log.Poll(w.now, func() bool { return true })
			logs = append(logs, log)
		}
		streams := 0
		for _, log := range logs {
			if log.parts[0].stream != nil {
				streams++
			}
			w.set.Remove(log)
		}
		if streams > w.set.MaxOpen {
			t.Errorf("%d streams are open", streams)
		}
	})
}

func TestOpenFileKeepsItsDescriptorAmongTooManyLogs(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		w.steady, w.set.MaxOpen = true, 4
		w.write()
		w.poll()
		for range 20 {
			path := filepath.Join(t.TempDir(), "other.log")
			w.must(os.WriteFile(path, nil, 0o600))
			log := w.set.Add(annotator.StreamInfo{Path: path}, path, Saved{})
			log.Poll(w.now, func() bool { return true })
		}
		w.write()
		w.must(os.Remove(w.path))
		w.reopen()
		w.write()
		for path, log := range w.set.Logs {
			if path != w.path {
				w.set.Remove(log)
			}
		}
	})
}

func TestImpossiblePositionIsDroppedWithAWarning(t *testing.T) {
	var warning error
	set := Set{Warn: func(err error) { warning = err }}
	impossible := position{Offset: -1, signature: signature{HeadSize: 1}}
	log := set.Add(annotator.StreamInfo{}, "", Saved{Parts: []position{impossible}})
	if len(log.parts) > 0 || warning == nil {
		t.Errorf("kept %d parts, and warned of %v", len(log.parts), warning)
	}
}

// play runs a script, and checks that every line came once and in order.
func play(t *testing.T, seed uint64, gaps int, script func(*world)) {
	catalog, _ := patterns.NewCatalog(nil)
	pipeline, err := annotator.New(catalog, annotator.Options{Engine: patterns.Go, Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	w := &world{
		t: t, script: script, rand: rand.New(rand.NewPCG(seed, 0)), now: time.Now(),
		path: filepath.Join(t.TempDir(), "logs", "node.log"), maxOpen: []int{100, 100, 3}[seed%3], pinned: seed%2 == 0,
	}
	if seed%5 > 0 {
		w.channel = annotator.NodeLog
	}
	w.must(os.Mkdir(filepath.Dir(w.path), 0o700))
	w.must(pipeline.Run(t.Context(), w, w))
	for i, message := range w.got {
		if !strings.HasPrefix(message, fmt.Sprintf("n=%d ", i)) || !strings.HasSuffix(message, " end") {
			t.Fatalf("event %d is %.40q after %v", i, message, w.steps)
		}
	}
	if len(w.got) != w.written || len(w.gaps) != gaps {
		t.Fatalf("%d events for %d lines, and the gaps %q, after %v", len(w.got), w.written, w.gaps, w.steps)
	}
}

// A world is a writer, a rotator and a reader that take turns at random.
type world struct {
	t             *testing.T
	rand          *rand.Rand
	path          string
	now           time.Time
	steps         []string
	script        func(*world)
	steady        bool // the reader has no turns but the script's
	copyingFolder bool

	maxOpen int
	pinned  bool
	channel annotator.Channel

	writer           *os.File
	written, rotated int

	in        *annotator.Intake
	set       *Set
	log       *Log
	got, gaps []string
	// resume lets the poll that is under way make its next access to a file. It is nil between polls.
	resume func() (struct{}, bool)
}

func (w *world) Write(_ context.Context, events []annotator.Event) error {
	for _, e := range events {
		if e.Slug == "sidenote-file-gap" {
			w.gaps = append(w.gaps, e.Message)
		} else {
			w.got = append(w.got, strings.Clone(e.Message))
		}
	}
	return nil
}

func (*world) Flush(context.Context) error { return nil }

func (w *world) must(err error) {
	if err != nil {
		w.t.Errorf("%v after %v", err, w.steps)
	}
}

// warn lets half a copy of an empty archive pass: no part is waiting for it.
func (w *world) warn(err error) {
	if !w.copyingFolder || !errors.As(err, new(notText)) {
		w.must(err)
	}
}

func (w *world) Read(_ context.Context, in *annotator.Intake) error {
	w.in = in
	w.reopen()
	w.start(Saved{})
	w.script(w)
	for range 5 {
		w.wait(linger)
		w.poll()
	}
	w.set.Remove(w.log)
	return w.writer.Close()
}

// step notes what has just happened, and may give the reader a turn.
func (w *world) step(name string) {
	w.steps = append(w.steps, name)
	if w.steady {
		return
	}
	switch w.rand.IntN(10) {
	case 0, 1:
		w.poll()
	case 2:
		if !w.copyingFolder {
			w.wait(time.Duration(w.rand.IntN(3)) * linger * 2 / 5)
		}
		w.poll()
	case 3:
		w.restart()
	case 4, 5, 6, 7:
		w.pollPartly(1 + w.rand.IntN(12))
	}
}

// pollPartly begins a poll or goes on with it, and leaves it standing after some accesses to files.
func (w *world) pollPartly(accesses int) {
	w.steps = append(w.steps, fmt.Sprint("ACCESS*", accesses))
	if w.resume == nil {
		w.resume, _ = iter.Pull(func(pause func(struct{}) bool) { // it is always run to its end
			w.set.OnProgress = func() { pause(struct{}{}) }
			w.log.Poll(w.now, func() bool { return true })
			w.set.OnProgress, w.resume = func() {}, nil
		})
	}
	for ; accesses > 0 && w.resume != nil; accesses-- {
		w.resume()
	}
}

// wait lets time pass, but not within a poll, which reads the clock only once.
func (w *world) wait(pause time.Duration) {
	if pause > 0 {
		w.finishPoll()
		w.now = w.now.Add(pause)
	}
}

func (w *world) finishPoll() {
	for w.resume != nil {
		w.resume()
	}
}

func (w *world) restart() {
	w.finishPoll()
	w.steps = append(w.steps, "RESTART")
	data, err := json.Marshal(w.log.Save())
	w.must(err)
	w.set.Remove(w.log)
	var saved Saved
	w.must(json.Unmarshal(data, &saved))
	w.start(saved)
}

func (w *world) start(saved Saved) {
	w.set = &Set{
		Intake: w.in, Folders: folders.Cache{}, Buffer: make([]byte, 3*window),
		Warn: w.warn, OnProgress: func() {}, MaxOpen: w.maxOpen,
	}
	pattern := "*"
	if w.pinned {
		pattern = w.path
	}
	w.log = w.set.Add(annotator.StreamInfo{Kind: annotator.FromFile, Path: w.path, Channel: w.channel}, pattern, saved)
}

func (w *world) poll() {
	w.finishPoll()
	w.steps = append(w.steps, "POLL")
	w.log.Poll(w.now, func() bool { return true })
	open := 0
	for _, p := range w.log.parts {
		if p.file.isOpen() {
			open++
		}
	}
	counted := w.set.kept
	if w.set.spare != nil {
		counted++
	}
	if open > w.maxOpen || open != counted {
		w.t.Errorf("%d files are open and %d are counted, after %v", open, counted, w.steps)
	}
}

func (w *world) reopen() {
	if w.writer != nil {
		w.must(w.writer.Close())
	}
	var err error
	w.writer, err = os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	w.must(err)
}

func (w *world) write() {
	var text string
	for range 1 + w.rand.IntN(20) {
		// Each line has its own padding: files with the same window at the same offset cannot be told apart.
		size := w.rand.IntN(40) * w.rand.IntN(40)
		padding := strings.Repeat(fmt.Sprint("x", w.written), size)[:size]
		text += fmt.Sprintf("2020-03-01T10:00:00.%06dZ ERROR crates/a.rs:1: n=%[1]d %s end\n", w.written, padding)
		w.written++
	}
	cut := w.rand.IntN(len(text))
	for _, piece := range []string{text[:cut], text[cut:]} {
		_, err := w.writer.WriteString(piece)
		w.must(err)
		for _, path := range []string{w.path, w.path + ".1"} {
			if info, err := w.writer.Stat(); err == nil && isAt(info, path) {
				w.must(os.Chtimes(path, w.now, w.now))
			}
		}
		w.step("write")
	}
}

func isAt(info os.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

func (w *world) rotate() {
	name := func(n int, extension string) string { return fmt.Sprintf("%s.%d%s", w.path, n, extension) }
	for n := w.rotated; n > 0; n-- {
		if os.Rename(name(n, ""), name(n+1, "")) != nil {
			w.must(os.Rename(name(n, ".gz"), name(n+1, ".gz")))
		}
		w.step("shift")
	}
	w.rotated++
	if w.rand.IntN(2) == 0 {
		w.copy(w.path, name(1, ""), slices.Clone)
		w.must(os.Truncate(w.path, 0))
		w.step("truncate")
	} else {
		w.must(os.Rename(w.path, name(1, "")))
		w.step("rename")
		w.must(os.WriteFile(w.path, nil, 0o600))
		w.step("create")
		if w.rand.IntN(2) == 0 {
			w.write()
		}
		w.reopen()
	}
	if w.rand.IntN(2) == 0 {
		w.write()
	}
	if w.rand.IntN(2) == 0 {
		w.compress(name(1, ""))
	}
}

func (w *world) compress(path string) {
	w.copy(path, path+".gz", w.pack)
	w.must(os.Remove(path))
	w.step("remove")
}

func (w *world) pack(text []byte) []byte {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
	_, _ = packer.Write(text)
	w.must(packer.Close())
	return packed.Bytes()
}

func (w *world) replaceFolder() {
	w.write()
	w.putInPlace(w.backUp())
}

// restoreFolder puts a backup in the folder's place that lacks the last lines.
func (w *world) restoreFolder() {
	w.write()
	backup := w.backUp()
	w.write()
	w.putInPlace(backup)
}

func (w *world) backUp() string {
	backup := w.t.TempDir()
	w.must(os.CopyFS(backup, os.DirFS(filepath.Dir(w.path))))
	return backup
}

// putInPlace takes the folder away, perhaps for long, and copies a backup to its place a file at a time.
// The reader has caught up before, and the copy is quick: otherwise a repeat is allowed.
func (w *world) putInPlace(backup string) {
	for range 5 { // an earlier copy may still be awaited
		w.poll()
		w.wait(linger)
	}
	dir := filepath.Dir(w.path)
	w.must(os.Rename(dir, fmt.Sprint(dir, len(w.steps))))
	for range w.rand.IntN(4) {
		w.step("away")
		w.wait(time.Duration(w.rand.IntN(2)) * linger)
	}
	w.must(os.Mkdir(dir, 0o700))
	files, err := os.ReadDir(backup)
	w.must(err)
	w.copyingFolder = true
	for _, i := range w.rand.Perm(len(files)) {
		w.copy(filepath.Join(backup, files[i].Name()), filepath.Join(dir, files[i].Name()), slices.Clone)
	}
	w.copyingFolder = false
	w.reopen()
}

func (w *world) copy(from, to string, convert func([]byte) []byte) {
	data, err := os.ReadFile(from)
	w.must(err)
	data = convert(data)
	file, err := os.Create(to)
	w.must(err)
	cut := w.rand.IntN(len(data) + 1)
	for _, piece := range [][]byte{nil, data[:cut], data[cut:]} {
		_, err := file.Write(piece)
		w.must(err)
		w.step("copy" + filepath.Ext(to))
	}
	w.must(file.Close())
}

func TestEachSplitLineIsAwaitedAnew(t *testing.T) {
	play(t, 0, 0, func(w *world) {
		const prefix = "2020-03-01T10:00:00.000000000Z stdout "
		for ; w.written < 4; w.written++ {
			_, err := fmt.Fprintf(w.writer, prefix+"P 2020-03-01T10:00:00.000000Z ERROR a.rs:1: n=%d \n", w.written)
			w.must(err)
			w.poll()
			w.wait(linger)
			w.poll()
			_, err = w.writer.WriteString(prefix + "F  end\n")
			w.must(err)
		}
	})
}

// TestSplitLinesSurviveAnyRestart rotates between the pieces of Kubernetes' lines.
func TestSplitLinesSurviveAnyRestart(t *testing.T) {
	for seed := range *seeds {
		play(t, seed*5, 0, func(w *world) { // these seeds have a log that is not the node's own
			w.maxOpen, w.set.MaxOpen = 100, 100 // a file that is closed to make room ends its entry
			for range 12 {
				head := fmt.Sprintf("P 2020-03-01T10:00:00.000000Z ERROR crates/a.rs:1: n=%d ", w.written)
				for i, piece := range []string{head, "P x", "P y", "F  end"} {
					_, err := fmt.Fprintf(w.writer, "2020-03-01T10:00:00.%06d%dZ stdout %s\n", w.written, i, piece)
					w.must(err)
					w.must(os.Chtimes(w.path, w.now, w.now))
					w.step(piece[:1])
					if w.rand.IntN(3) == 0 {
						w.rotated++
						w.must(os.Rename(w.path, fmt.Sprintf("%s.20200301-1%05d", w.path, w.rotated)))
						w.reopen()
						w.steps = append(w.steps, "rename")
					}
				}
				w.written++
			}
		})
	}
}
