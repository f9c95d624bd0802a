//go:build manpages

package main

import (
	"os"
	"slices"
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
	// Cobra would write --target="" and lose the name of each flag's value.
	paragraphs = append(paragraphs, "# OPTIONS")
	cmd.Use += " [flags]"
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			paragraphs, f.Hidden = append(paragraphs, optionEntry(f, escape)), true
		}
	})
	cmd.Long = strings.Join(paragraphs, "\n\n")
	for _, child := range cmd.Commands() {
		helpToMarkdown(child)
	}
}

func optionEntry(f *pflag.Flag, escape *strings.Replacer) string {
	value, usage := pflag.UnquoteUsage(f)
	term := "**--" + f.Name + "**"
	if f.Shorthand != "" {
		term = "**-" + f.Shorthand + "**, " + term
	}
	if value != "" {
		term += " *" + escape.Replace(value) + "*"
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return term + "\n: " + escape.Replace(usage)
}
