//go:build !cgo

// Package libhs stands in for the Hyperscan binding in a build without cgo.
package libhs

import (
	"errors"

	"sidenote/patterns/internal/literals"
)

// Version is empty: there is no library.
func Version() string { return "" }

// A Database does not exist in this build, and so neither does its Scanner.
type (
	Database struct{}
	Scanner  = literals.Set
)

// Compile always fails.
func Compile([]string) (*Database, error) {
	return nil, errors.New("this is a portable build, without Hyperscan: use --engine go")
}

// NewScanner is never reached, since Compile gives no database.
func (*Database) NewScanner() *Scanner { return nil }
