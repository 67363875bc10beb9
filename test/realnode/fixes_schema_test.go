//go:build unix

package realnode

// schemaFixes are for changes of a published schema.
var schemaFixes = []fix{}
