//go:build manpages

package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// Built with this tag, the program writes its manual pages and does nothing else:
//
//	go run -tags manpages ./cmd/callframe FOLDER
//
// The tag keeps a Markdown converter out of the real program.
func init() {
	root := newRootCommand()
	root.DisableAutoGenTag = true
	helpToMarkdown(root)
	cobra.CheckErr(doc.GenManTree(root, &doc.GenManHeader{Source: "callframe", Manual: "callframe manual"}, os.Args[1]))
	os.Exit(statusOK)
}

// helpToMarkdown keeps the stars and underscores of C from being read as emphasis.
func helpToMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`, "`", "")
	paragraphs := strings.Split(cmd.Long, "\n\n")
	for i, paragraph := range paragraphs {
		if strings.Contains("\n"+paragraph, "\n ") { // laid out by hand
			paragraphs[i] = "```\n" + paragraph + "\n```"
		} else {
			paragraphs[i] = escape.Replace(paragraph)
		}
	}
	cmd.Long = strings.Join(paragraphs, "\n\n")
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Usage = escape.Replace(f.Usage) })
	for _, child := range cmd.Commands() {
		helpToMarkdown(child)
	}
}
