package main

import (
	"github.com/spf13/cobra"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/frame"
)

func newFrameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "frame INPUT",
		Short: "Lay out and draw a function's whole stack frame",
		Long: `Frame draws the stack of a C function from its incoming arguments down to its
outgoing ones, given what the function needs: locals, saved registers, calls and
alloca. It is the frame that 'emit function' builds from the same flags.

--stage shows one moment instead. The two slide stages are those of a tail call
to the function of --calls.`,
		Example: `  callframe frame 'int f(int a)' --locals 'int n; char buf[20];' --saves rbx,r12
  callframe frame -t win64 'void f(void)' --calls 'int g(int, double)'
  callframe frame -t powerpc 'int f(int a, ...)' --alloca --format svg -o f.svg
  callframe frame -t i686 --conv lisp 'int f(int a, int b, int c)' --optional 2`,
		Args: oneArgument(inputArgument),
	}
	cmd.Flags().SortFlags = false
	one := addFunctionFlags(cmd, true)
	text := addNeedsFlags(cmd)
	var stage string
	addChoiceFlag(cmd, &stage, "stage", "moment to show", string(frame.AtEntry), string(frame.Built), string(frame.BeforeSlide), string(frame.AfterSlide))
	out := addOutputFlags(cmd, "text", "json", "markdown", "svg")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		view, err := one.frame(cmd, args[0], text, frame.Stage(stage))
		if err != nil {
			return err
		}
		switch out.format {
		case "json":
			return out.writeJSON(cmd, view.Document())
		case "markdown":
			return out.writeText(cmd, unstyled(view.Markdown))
		case "svg":
			return out.writeText(cmd, unstyled(view.SVG))
		}
		return out.writeText(cmd, view.Text)
	}
	return cmd
}

func framesWorkOn(t *abi.Target) error {
	plan, err := t.Lower(&ctype.Func{})
	if err == nil {
		_, err = frame.Layout(plan, frame.Needs{})
	}
	return err
}
