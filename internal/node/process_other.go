//go:build !linux

package node

import "errors"

// Poll is for Linux. Elsewhere there is no [Process].
func (p *Process) Poll() (alive, suspended bool) { return false, false }

// OpenFiles is for Linux.
func (p *Process) OpenFiles() (OpenFiles, error) { return OpenFiles{}, errors.ErrUnsupported }

// URL is for Linux.
func (p *Process) URL() (string, error) { return "", errors.ErrUnsupported }
