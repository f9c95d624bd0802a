package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/choose"
)

// targetFlags are -t, --conv and --compiler.
type targetFlags struct {
	target   string // empty for the host
	conv     string // empty for the target's default
	compiler string // empty for the target's reference compiler
}

// addTargetFlags gives cmd -t.
func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f := &targetFlags{}
	cmd.Flags().VarP(commaList(&f.target), "target", "t", "`TARGET` from 'callframe targets' (default: host)")
	completeFlag(cmd, "target", targetNames)
	return f
}

// withConv adds --conv.
func (f *targetFlags) withConv(cmd *cobra.Command) *targetFlags {
	cmd.Flags().Var(commaList(&f.conv), "conv", "convention `NAME` for functions that name none")
	completeFlag(cmd, "conv", f.conventionNames)
	return f
}

// withCompiler adds --compiler.
func (f *targetFlags) withCompiler(cmd *cobra.Command) *targetFlags {
	addChoiceFlag(cmd, &f.compiler, "compiler", "where compilers differ, follow", string(abi.GCC), string(abi.Clang))
	return f
}

// convention returns the one convention that the flags choose. Its Target is the chosen target.
func (f *targetFlags) convention() (*abi.Convention, error) {
	chosen, err := f.conventions()
	if err != nil {
		return nil, err
	}
	if len(chosen) > 1 {
		return nil, usagef("this verb takes one target and one convention")
	}
	return chosen[0], nil
}

// conventions is for the verbs whose -t and --conv take a list, or "all".
func (f *targetFlags) conventions() ([]*abi.Convention, error) {
	return choose.Conventions(f.target, f.conv, abi.Compiler(f.compiler))
}

func targetNames() []string {
	var names []string
	for _, t := range abi.Targets() {
		names = append(names, t.Name)
	}
	return names
}

// conventionNames returns those of the target named so far.
func (f *targetFlags) conventionNames() []string {
	all, _ := choose.Conventions(f.target, choose.All, "") // a bad target has nothing to offer
	var names []string
	for _, c := range all {
		summary, _, _ := strings.Cut(c.Summary, ";")
		names = append(names, c.Name+"\t"+summary)
	}
	return names
}
