package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/report"
	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/verify"
)

type verifyFlags struct {
	*targetFlags
	out        *outputFlags
	cc, record string
	options    verify.Options
}

type verifyDocument struct {
	Results []*verify.Result `json:"results"`
}

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [HEADER]",
		Short: "Hold a C compiler to the model by running its code",
		Long: `Compile a caller and a callee for each of many signatures, run them natively or
under qemu-user, and compare where every byte went with the model. Signatures
are generated from a seed, or are those of HEADER. A mismatch is shrunk to the
smallest C that shows it, and makes the exit status 1.`,
		Example: `  callframe verify
  callframe verify -t all --count 200 --seed 7
  callframe verify -t aarch64-linux-gnu --cc 'clang-14 -O2'
  callframe verify --cc 'i686-linux-gnu-gcc -freg-struct-return'
  callframe verify /usr/include/sqlite3.h`,
		Args: cobra.MaximumNArgs(1),
	}
	f := &verifyFlags{targetFlags: addTargetFlags(cmd).withConv(cmd).withCompiler(cmd), out: addOutputFlags(cmd, "text", "json")}
	flags := cmd.Flags()
	flags.Lookup("conv").Usage = "try only the convention `NAME`"
	flags.Lookup("compiler").Usage = "accept only the model's variant for gcc or clang"
	flags.StringVar(&f.cc, "cc", "", "the compiler under test, as `'COMMAND FLAGS'`")
	flags.IntVar(&f.options.Count, "count", 500, "generate `N` signatures for each target")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "generate from the seed `N`")
	flags.IntVar(&f.options.First, "first", 0, "start at the seed's signature number `N`")
	flags.IntVar(&f.options.Reports, "reports", 3, "shrink and show the first `N` mismatches")
	flags.StringVar(&f.record, "record", "", "write what was seen to `FILE`, as JSON lines")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		return f.run(ctx, cmd, args)
	}
	return cmd
}

func (f *verifyFlags) run(ctx context.Context, cmd *cobra.Command, args []string) (err error) {
	switch o := f.options; {
	case o.Count < 1, o.Reports < 1:
		return usagef("--count and --reports must be at least 1")
	case o.First < 0:
		return usagef("--first cannot be negative")
	}
	if cmd.Flags().Changed("cc") {
		if f.options.CC, err = toolchain.Parse(f.cc); err != nil {
			return err
		}
		if target := verify.TargetOf(ctx, f.options.CC); f.target == "" && target != nil {
			f.target = target.Name
		}
	}
	conventions, err := f.conventions()
	if err != nil {
		return err
	}
	if f.record != "" {
		file, createErr := os.Create(f.record)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		f.options.Record = file
	}
	var (
		document verifyDocument
		failed   []error
	)
	for _, convention := range conventions {
		result, err := f.verify(ctx, cmd, convention, args)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failed = append(failed, err); err == nil {
			document.Results = append(document.Results, result)
		}
	}
	if len(document.Results) > 0 {
		failed = append(failed, f.write(cmd, document))
	}
	if err := errors.Join(failed...); err != nil {
		return err
	}
	if slices.ContainsFunc(document.Results, func(r *verify.Result) bool { return r.Mismatched > 0 }) {
		return errFinding
	}
	return nil
}

func (f *verifyFlags) verify(ctx context.Context, cmd *cobra.Command, convention *abi.Convention, args []string) (*verify.Result, error) {
	o, target := f.options, convention.Target
	o.Target, o.Strict = target, f.compiler != ""
	command := toolchain.Command{"callframe", "verify", "-t", target.Name}
	if f.conv != "" {
		o.Convention, command = convention.Name, command.With("--conv", convention.Name)
	}
	for _, name := range []string{"compiler", "cc"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			command = command.With("--"+name, flag.Value.String())
		}
	}
	o.Repeat = func(index int) string {
		return command.With("--seed", strconv.FormatUint(o.Seed, 10), "--first", strconv.Itoa(index), "--count", "1").String()
	}
	if isTerminal(cmd.ErrOrStderr()) {
		bar := progressbar.NewOptions(o.Count, progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionShowCount(),
			progressbar.OptionSetDescription(target.Name), progressbar.OptionSetWidth(20), progressbar.OptionSetRenderBlankState(true))
		o.Progress = func(done int) { _ = bar.Add(done) }
		defer func() { _ = bar.Clear() }()
	}
	return verify.Run(ctx, o)
}

func (f *verifyFlags) write(cmd *cobra.Command, document verifyDocument) error {
	if f.out.format == "json" {
		return f.out.writeJSON(cmd, document)
	}
	return f.out.write(cmd, func(w io.Writer, style report.Style) error {
		var texts []string
		for _, result := range document.Results {
			texts = append(texts, result.Text(style))
		}
		_, err := io.WriteString(w, strings.Join(texts, "\n"))
		return err
	})
}
