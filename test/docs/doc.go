// Package docs checks the manual: its links, its length, its commands and the output that it shows.
//
// Each guide has a scene in guides_test.go, which follows the guide block by block on a machine of its own.
// In a guide, an "sh" block has commands, a "text" block has output, and any other block has a file.
package docs
