// Package compat holds today's code to the last release: its flags, config keys, JSON fields and metrics,
// and the files that it wrote. Additions pass. The package also holds the imports to the architecture.
//
// testdata/machine has the inputs, and testdata/released what the release made of them. Do not edit the latter to make
// a test pass. To move on to a new release, run this in a checkout of that release:
//
//	go test ./test/compat -update
package compat
