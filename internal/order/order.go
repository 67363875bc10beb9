// Package order adds to package cmp.
package order

// Bools compares as [cmp.Compare] does, with false before true.
func Bools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
