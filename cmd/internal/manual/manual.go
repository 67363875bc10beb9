//go:build manual

package manual

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// TakeOver makes root write its man pages into the folder that is its argument.
func TakeOver(root *cobra.Command) {
	root.Args = cobra.ExactArgs(1)
	root.DisableAutoGenTag = true
	root.RunE = func(_ *cobra.Command, args []string) error {
		toMarkdown(root)
		header := doc.GenManHeader{Source: strings.TrimSpace("sidenote " + root.Version), Manual: "sidenote manual"}
		return doc.GenManTree(root, &header, args[0])
	}
}

// toMarkdown escapes the help, which is plain text, since cobra reads it as Markdown.
func toMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, "~", `\~`).Replace
	if cmd.Name() == "completion" { // its pages would be cobra's, and the completions are installed already
		cmd.Hidden = true
	}
	// Each exit status, which is indented, becomes a paragraph.
	cmd.Use, cmd.Long = escape(cmd.Use), strings.NewReplacer("\n     ", "\n", "\n  ", "\n\n").Replace(escape(cmd.Long))
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flag.Usage = escape(flag.Usage) })
	for _, child := range cmd.Commands() {
		toMarkdown(child)
	}
}
