//go:build !(linux && cgo)

package journal

import "errors"

func openLibrary(string) (library, error) {
	return nil, errors.New("this build cannot read the journal itself, which takes Linux and cgo: " +
		"pipe it in, as in `journalctl -u spacetimedb --all -o json | sidenote replay` (add -f to follow)")
}
