package logfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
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

// TestAnyInterleaving puts polls and restarts between the single steps of
// rotations. Every line must come once and in order, and no gap be reported.
func TestAnyInterleaving(t *testing.T) {
	seeds := []uint64{499} // a file that was empty when first seen turns out to be the older one
	for seed := range uint64(100) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			play(t, seed, 0, func(w *world) {
				for range 12 {
					if w.rand.IntN(2) == 0 {
						w.write()
					} else {
						w.rotate()
					}
				}
			})
		})
	}
}

func TestRemovedLogIsReadUntilItHasLongBeenQuiet(t *testing.T) {
	play(t, 0, 1, func(w *world) {
		w.write()
		w.poll()
		w.must(os.Remove(w.path))
		w.steady = true
		for range 4 {
			w.poll()
			w.now = w.now.Add(orphanTime - time.Second)
			w.poll()
			w.write()
		}
		w.poll()
		w.now = w.now.Add(orphanTime)
		if w.poll(); len(w.log.parts) > 0 {
			t.Error("the file is still held")
		}
	})
}

func TestImpossiblePositionIsDroppedWithAWarning(t *testing.T) {
	var warning error
	set := Set{Warn: func(err error) { warning = err }}
	log := set.Add(annotator.StreamInfo{}, true, Saved{Parts: []position{{Offset: -1, mark: mark{HeadSize: 1}}}})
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
	w := &world{t: t, script: script, rand: rand.New(rand.NewPCG(seed, 0)), path: filepath.Join(t.TempDir(), "node.log"), now: time.Now()}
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
	t      *testing.T
	rand   *rand.Rand
	path   string
	now    time.Time
	steps  []string
	script func(*world)
	steady bool // the reader has no turns but the script's

	writer           *os.File
	written, rotated int

	in        *annotator.Intake
	set       *Set
	log       *Log
	got, gaps []string
}

func (w *world) Write(_ context.Context, events []annotator.Event) error {
	for _, e := range events {
		w.got = append(w.got, e.Message)
	}
	return nil
}

func (*world) Flush(context.Context) error { return nil }

func (w *world) must(err error) {
	if err != nil {
		w.t.Errorf("%v after %v", err, w.steps)
	}
}

func (w *world) Read(_ context.Context, in *annotator.Intake) error {
	w.in = in
	w.reopen()
	w.start(Saved{})
	w.script(w)
	for range 5 {
		w.now = w.now.Add(linger)
		w.poll()
	}
	w.set.Remove(w.log)
	return w.writer.Close()
}

// step notes what has just happened, and may give the reader a turn.
func (w *world) step(name string) {
	if w.steps = append(w.steps, name); w.steady {
		return
	}
	switch w.rand.IntN(10) {
	case 0, 1:
		w.poll()
	case 2:
		w.now = w.now.Add(time.Duration(w.rand.IntN(3)) * linger / 2)
		w.poll()
	case 3:
		w.steps = append(w.steps, "RESTART")
		data, err := json.Marshal(w.log.Save())
		w.must(err)
		w.set.Remove(w.log)
		var saved Saved
		w.must(json.Unmarshal(data, &saved))
		w.start(saved)
	}
}

func (w *world) start(saved Saved) {
	w.set = &Set{
		Intake: w.in, Folders: new(folders.Cache), Decode: gunzip, Buffer: make([]byte, 3*window), Warn: w.must,
		Gap: func(_ annotator.StreamInfo, message, _ string) { w.gaps = append(w.gaps, message) },
	}
	w.log = w.set.Add(annotator.StreamInfo{Kind: annotator.FromFile, Path: w.path}, true, saved)
}

func (w *world) poll() {
	w.steps = append(w.steps, "POLL")
	w.log.Poll(w.now, func() bool { return true })
}

func gunzip(stored io.Reader) (io.ReadCloser, error) {
	data, err := io.ReadAll(stored)
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return gzip.NewReader(bytes.NewReader(data))
	}
	return io.NopCloser(bytes.NewReader(data)), err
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
		text += fmt.Sprintf("2026-03-01T10:00:00.%06dZ ERROR crates/a.rs:1: n=%[1]d %s end\n", w.written, strings.Repeat("x", w.rand.IntN(40)*w.rand.IntN(40)))
		w.written++
	}
	cut := w.rand.IntN(len(text))
	for _, piece := range []string{text[:cut], text[cut:]} {
		_, err := w.writer.WriteString(piece)
		w.must(err)
		w.step("write")
	}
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
		if w.step("create"); w.rand.IntN(2) == 0 {
			w.write()
		}
		w.reopen()
	}
	if w.rand.IntN(2) == 0 {
		w.write()
	}
	if w.rand.IntN(2) == 0 {
		w.copy(name(1, ""), name(1, ".gz"), func(text []byte) []byte {
			var packed bytes.Buffer
			packer, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
			_, _ = packer.Write(text)
			w.must(packer.Close())
			return packed.Bytes()
		})
		w.must(os.Remove(name(1, "")))
		w.step("remove")
	}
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
