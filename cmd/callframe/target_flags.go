package main

import "github.com/spf13/cobra"

// targetFlags are -t, --conv and --compiler.
type targetFlags struct {
	target   string // empty for the host
	conv     string // empty for the target's default
	compiler string // empty for the target's reference compiler
}

// addTargetFlags gives cmd -t.
func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f := &targetFlags{}
	cmd.Flags().StringVarP(&f.target, "target", "t", "", "`TARGET` from 'callframe targets' (default: this machine)")
	return f
}

// withConv adds --conv.
func (f *targetFlags) withConv(cmd *cobra.Command) *targetFlags {
	cmd.Flags().StringVar(&f.conv, "conv", "", "convention `NAME` for functions that name none")
	return f
}

// withCompiler adds --compiler.
func (f *targetFlags) withCompiler(cmd *cobra.Command) *targetFlags {
	addChoiceFlag(cmd, &f.compiler, "compiler", "where compilers differ, follow", "gcc", "clang")
	return f
}
