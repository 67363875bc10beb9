//go:build !linux

package node

import "errors"

// Only Linux has a [Process], so these are never called.

func (*Process) poll() (alive, suspended bool) { return false, false }
func (*Process) countDescriptors() Descriptors { return Descriptors{} }

// DeletedFiles is for Linux.
func (*Process) DeletedFiles() ([]DeletedFile, error) { return nil, errors.ErrUnsupported }

// URL is for Linux.
func (*Process) URL() (string, error) { return "", errors.ErrUnsupported }
