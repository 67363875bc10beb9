// Package dist installs sidenote in each way that docs/reference/install.md shows, and runs it.
//
// What needs the files of `make dist` is skipped unless SIDENOTE_DIST names their
// folder; `make test-dist` does both. The .deb's test also needs root, and
// installs into a throwaway overlay of this machine's root.
package dist
