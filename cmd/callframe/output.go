package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/callframe-abi/callframe/internal/report"
)

// outputFlags are --format and -o.
type outputFlags struct {
	format  string
	formats []string
	path    string
}

// addOutputFlags gives cmd -o and --format, whose default is the first of formats.
func addOutputFlags(cmd *cobra.Command, formats ...string) *outputFlags {
	out := &outputFlags{format: formats[0], formats: formats}
	addChoiceFlag(cmd, &out.format, "format", "output format", formats...)
	cmd.Flags().StringVarP(&out.path, "output", "o", "", "write the result to `FILE`")
	return out
}

// write calls render with the buffered destination and the style that suits it.
// It truncates the file of -o, so call it only once the input is known to be good.
func (o *outputFlags) write(cmd *cobra.Command, render func(io.Writer, report.Style) error) (err error) {
	destination := cmd.OutOrStdout()
	if o.path != "" && o.path != "-" {
		file, createErr := os.Create(o.path)
		if createErr != nil {
			return createErr
		}
		defer func() {
			if closeErr := file.Close(); closeErr != nil {
				err = closeErr
			}
		}()
		destination = file
		o.warnOfExtension(cmd)
	}
	buffered := bufio.NewWriter(destination)
	err = render(buffered, styleFor(destination))
	if flushErr := buffered.Flush(); flushErr != nil {
		return flushErr
	}
	return err
}

// warnOfExtension tells one who wrote "-o frame.svg" alone that the name does not choose the format.
func (o *outputFlags) warnOfExtension(cmd *cobra.Command) {
	named := strings.ToLower(strings.TrimPrefix(filepath.Ext(o.path), "."))
	if named == "md" {
		named = "markdown"
	}
	if named != o.format && slices.Contains(o.formats, named) && !cmd.Flags().Changed("format") {
		warnf(cmd, "%s will hold %s: add --format %s", o.path, o.format, named)
	}
}

// writeJSON writes document, a struct, with "schema": 1 as its first key.
func (o *outputFlags) writeJSON(cmd *cobra.Command, document any) error {
	return o.write(cmd, func(w io.Writer, _ report.Style) error { return report.WriteJSON(w, document) })
}

// styleFor colours a terminal, unless its user has asked for no colour.
func styleFor(w io.Writer) report.Style {
	wanted := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return report.Style{Color: wanted && isTerminal(w) && enableColor(w.(*os.File))}
}

// isTerminal reports whether a reader or writer is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// writeText writes what view returns for the destination's style.
func (o *outputFlags) writeText(cmd *cobra.Command, view func(report.Style) string) error {
	return o.write(cmd, func(w io.Writer, style report.Style) error {
		_, err := io.WriteString(w, view(style))
		return err
	})
}

// unstyled makes a view that has no use for a style fit [outputFlags.writeText].
func unstyled(view func() string) func(report.Style) string {
	return func(report.Style) string { return view() }
}
