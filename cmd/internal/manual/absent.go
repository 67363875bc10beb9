//go:build !manual

// Package manual writes a command's man pages, in a build with the tag "manual":
//
//	go run -tags manual ./cmd/sidenote FOLDER
//
// Other builds carry no Markdown parser.
package manual

import "github.com/spf13/cobra"

// TakeOver does nothing in this build.
func TakeOver(*cobra.Command) {}
