//go:build unix

package realnode

// usageFixes are for mistakes in SQL, calls and logins.
var usageFixes = []fix{}
