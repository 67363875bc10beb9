package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Check finds reasons why nothing would be read. libsystemd reports none of them, so the node would look healthy. A
// problem that may pass, or that leaves something to read, goes to warn.
func (q Query) Check(warn func(error)) error {
	h, err := open(q.Dir)
	if info, statErr := os.Stat(q.Dir); q.Dir != "" && statErr != nil {
		err = fmt.Errorf("journal folder: %w", statErr)
	} else if q.Dir != "" && !info.IsDir() {
		err = fmt.Errorf("%s is a file: name the folder that holds the journal, or pass an export as a plain argument",
			q.Dir)
	}
	if h != nil {
		defer h.close()
	}
	var files fileAccess
	if q.Dir != "" {
		files.visit(q.Dir)
	} else {
		files.visit("/run/log/journal")
		files.visit("/var/log/journal")
	}
	if files.denied != "" {
		denial := fmt.Errorf("no permission to read the journal at %s: run as root, or join the group systemd-journal "+
			"(in a unit: SupplementaryGroups=systemd-journal)", files.denied)
		if files.readable == 0 || len(q.Units) > 0 && !files.system {
			return denial
		}
		warn(denial)
	}
	if err != nil {
		return err
	}
	switch used, _ := h.GetUsage(); {
	case files.readable == 0 && q.Dir == "":
		return errors.New("this machine has no journal in /run/log/journal or /var/log/journal: " +
			"is journald running, with Storage= other than none?")
	case files.readable == 0:
		warn(fmt.Errorf("%s holds no journal files (*.journal)", q.Dir))
		return nil
	case used == 0:
		return fmt.Errorf("libsystemd can open no file of %s: they are damaged, another machine's, or from a newer "+
			"systemd; run `journalctl --all -o json` where they were written, and pipe that in", q)
	}
	for _, unit := range q.Units {
		err = cmp.Or(err, q.expect(h, warn, "unit "+unit, "_SYSTEMD_UNIT", unitTerms(unit)...))
	}
	for _, identifier := range q.Identifiers {
		err = cmp.Or(err, q.expect(h, warn, "identifier "+identifier, "SYSLOG_IDENTIFIER", identifierTerm(identifier)))
	}
	return err
}

// String names the journal.
func (q Query) String() string {
	if q.Dir == "" {
		return "the journal"
	}
	return "the journal in " + q.Dir
}

// expect warns if no record satisfies the terms, and names likely values of the field.
func (q Query) expect(h *handle, warn func(error), what, field string, terms ...term) error {
	if err := cmp.Or(h.narrow(terms...), h.SeekHead()); err != nil {
		return err
	}
	if found, err := h.step(); found || err != nil {
		return err
	}
	h.FlushMatches()
	names, _ := h.GetUniqueValues(field) // only for a hint
	names = slices.DeleteFunc(names, func(name string) bool {
		name = strings.ToLower(name)
		return !strings.Contains(name, "spacetime") && !strings.Contains(name, "stdb")
	})
	slices.Sort(names)
	hint := fmt.Sprintf("`journalctl -F %s` lists those that it has", field)
	if len(names) > 0 {
		hint = "it has " + strings.Join(names[:min(len(names), 5)], ", ")
	}
	warn(fmt.Errorf("%s has no record of the %s; %s", q, what, hint))
	return nil
}

// fileAccess says which of a journal's files can be opened.
type fileAccess struct {
	readable int
	system   bool   // whether a readable file is the system's, not a user's
	denied   string // a file or folder that is closed to us
}

// visit looks where libsystemd does: in a folder, and in its subfolders that are named for a machine.
func (a *fileAccess) visit(dir string) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		a.denied = dir
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if isHex(name, 32, 32) {
			a.visit(path)
		} else if strings.HasSuffix(strings.TrimSuffix(name, "~"), ".journal") {
			if file, err := os.Open(path); err == nil {
				_ = file.Close() // nothing was read
				a.readable, a.system = a.readable+1, a.system || !strings.HasPrefix(name, "user-")
			} else if errors.Is(err, fs.ErrPermission) {
				a.denied = path
			}
		}
	}
}
