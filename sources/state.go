package sources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"sidenote/annotator"
	"sidenote/internal/statefile"
	"sidenote/internal/statefile/bounded"
)

// stateVersion is the format of the state file that this release reads and writes.
const stateVersion = 1

// State is a folder in which sources keep their positions between runs. It is
// safe for concurrent use, and one process holds it at a time.
type State struct {
	// OnFailure, if set before the first source runs, is given every failed save,
	// and nil when saving works again.
	OnFailure func(error)

	file statefile.File
	lock *flock.Flock
	warn func(error)

	mutex    sync.Mutex
	content  stateFile
	failing  bool
	restored sync.Once

	size atomic.Int64 // at the last save
	// lacksPositions is set if positions were lost to a damaged file or a failed save. A missing section is then no
	// first start, and skipping to the end would lose lines.
	lacksPositions atomic.Bool
	// pruneNodes, once set, is applied by each save.
	pruneNodes atomic.Pointer[func(annotator.Nodes)]
}

type stateFile struct {
	Version  int                        `json:"version"`
	Nodes    annotator.Nodes            `json:"nodes,omitempty"`
	Sections map[string]json.RawMessage `json:"sections"`
}

// OpenState locks and reads the state in dir. Problems that do not stop sidenote, such as a damaged file or a full
// disk, go to warn, now and later.
func OpenState(dir string, warn func(error)) (*State, error) {
	s := &State{lock: flock.New(filepath.Join(dir, "lock")), warn: warn}
	s.file.Path = filepath.Join(dir, "state.json")
	// On a full disk the lock is taken by the first save that finds room.
	err := s.acquire()
	if err == nil || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = s.read()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("state: %w; choose another folder with --state", err), s.Close())
	}
	s.content.Version, s.content.Sections = stateVersion, notNil(s.content.Sections)
	if s.showsFailedSave() {
		s.lacksPositions.Store(true)
		if len(s.content.Sections) == 0 {
			warn(fmt.Errorf("the last run could not save %s: the logs are read from their start, "+
				"so events may be repeated", s.file.Path))
		}
	}
	return s, nil
}

// Close lets another process have the state.
func (s *State) Close() error { return s.lock.Close() }

// owns reports whether a file of this name in the state's folder is the state's.
func (s *State) owns(name string) bool {
	return name == filepath.Base(s.lock.Path()) || strings.HasPrefix(name, "state.")
}

func (s *State) acquire() error {
	dir := filepath.Dir(s.file.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	locked, err := s.lock.TryLock()
	if err == nil && !locked {
		return fmt.Errorf("another sidenote is using %s", dir)
	}
	return err
}

func (s *State) read() error {
	data, err := bounded.ReadFile(s.file.Path, statefile.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The version is set even where a newer format's other fields do not fit.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &s.content)
	switch {
	case s.content.Version > stateVersion:
		return fmt.Errorf("%s has version %d and this sidenote reads version %d, and so needs an upgrade",
			s.file.Path, s.content.Version, stateVersion)
	case err != nil:
		s.setAside(err)
	case s.content.Version < 1:
		s.setAside(errors.New("it has no version"))
	default:
		return nil
	}
	s.content = stateFile{}
	return nil
}

func (s *State) setAside(cause error) {
	kept := "was set aside as " + s.file.Path + ".damaged"
	if err := os.Rename(s.file.Path, s.file.Path+".damaged"); err != nil {
		kept = fmt.Sprintf("could not be set aside (%v)", err)
	}
	s.lacksPositions.Store(true)
	s.warn(fmt.Errorf("%s is damaged (%w) and %s: the positions in it are reset, so events may be repeated",
		s.file.Path, cause, kept))
}

// load reads a source's section into value, and gives the intake what earlier
// runs learnt about nodes. It reports whether there was such a section.
func (s *State) load(in *annotator.Intake, section string, value any) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.restored.Do(func() { in.Learn(s.content.Nodes) })
	data, found := s.content.Sections[section]
	if !found {
		return false
	}
	err := json.Unmarshal(data, value)
	if err != nil {
		delete(s.content.Sections, section)
		s.setAside(err)
	}
	return err == nil
}

// The gap event for a first start that could write nothing at all to the state's folder.
const (
	unsavedStart = "the position of this first start cannot be saved: if sidenote stops before it can, " +
		"what is written until the next start is skipped"
	unsavedStartFix = "Make room for the state, or choose another folder with --state. " +
		"If sidenote has stopped meanwhile, replay the logs of that time."
)

// showsFailedSave reports whether the last save has left its temporary file behind. Even a full disk mostly has room
// for an empty file.
func (s *State) showsFailedSave() bool {
	info, err := os.Lstat(s.file.Path + statefile.TemporarySuffix)
	return err == nil && info.Mode().IsRegular()
}

// savePause is a second, and one more for each MB. The state is written whole, so a large one is written less often.
func (s *State) savePause() time.Duration {
	return time.Second + time.Duration(s.size.Load())*time.Microsecond
}

// save waits until the sink has durably taken all that was handed over, and then
// stores value, whose positions were taken before the call. If it reports false,
// read on and call it again later: the cause has been reported.
func (s *State) save(in *annotator.Intake, section string, value any) bool {
	s.mutex.Lock() // before Sync, so that older facts about nodes never replace newer facts
	defer s.mutex.Unlock()
	nodes, err := in.Sync()
	if err != nil {
		return false // the run ends with this error
	}
	if prune := s.pruneNodes.Load(); prune != nil {
		(*prune)(nodes)
	}
	s.content.Nodes = nodes
	err = s.store(section, value)
	if err != nil && !s.failing {
		s.warn(fmt.Errorf("cannot save the state, so a restart would repeat events; reading goes on: %w", err))
	}
	if s.OnFailure != nil && (err != nil || s.failing) {
		s.OnFailure(err)
	}
	s.failing = err != nil
	return err == nil
}

func (s *State) store(section string, value any) error {
	delete(s.content.Sections, section) // so that its megabytes are free for the new text
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	s.content.Sections[section] = data
	data, err = json.Marshal(s.content)
	s.size.Store(int64(len(data)))
	if err := cmp.Or(err, s.acquire()); err != nil {
		return err
	}
	return s.file.Replace(append(data, '\n'))
}
