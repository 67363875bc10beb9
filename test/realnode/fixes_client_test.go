//go:build unix

package realnode

// clientFixes are for mistakes in a TypeScript client.
var clientFixes = []fix{}
