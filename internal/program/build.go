package program

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/epiphany"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

// Options say what to build, and how.
type Options struct {
	Files   []string
	Target  string            // empty for that of the given objects, or else the host
	Conv    string            // for assembly functions whose declaration names none
	CC      toolchain.Command // nil for the target's GCC
	CFlags  []string
	Headers []string // more prototypes
}

type fileKind uint8

const (
	cSource fileKind = iota
	gasSource
	nasmSource
	objectFile
	archiveFile
	sharedLibrary
	executableFile
)

// An input is one of the given files.
type input struct {
	path   string
	kind   fileKind
	object string // what the linker is given for it
	target string // of an ELF file
	said   string // its compiler's warnings
}

// Build compiles and links the files, or opens the one executable. A tool's
// failure is a [*toolchain.RunError], which holds what the tool said.
func Build(ctx context.Context, o Options) (_ *Program, err error) {
	inputs, err := classify(o.Files)
	if err != nil {
		return nil, err
	}
	p := &Program{Name: strings.Join(o.Files, " "), sources: map[string][]string{}}
	p.prototypes, p.plans = map[declared]*ctype.Func{}, map[*ctype.Func]*abi.Plan{}
	if err := p.chooseTarget(o, inputs); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	if o.CC, err = p.aim(ctx, o.CC); err != nil {
		return nil, err
	}
	if p.assumed, err = p.Target.Convention(o.Conv); err != nil {
		return nil, err
	}
	var pieces []piece
	if inputs[0].kind == executableFile {
		p.Executable = inputs[0].path
	} else if pieces, err = p.build(ctx, o, inputs); err != nil {
		return nil, err
	}
	if err := p.load(pieces); err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	if inputs[0].kind == executableFile {
		if err := p.readDeclarations(ctx, o, p.ownSources()); err != nil {
			return nil, err
		}
	}
	return p, p.addCommonLibrary()
}

// asOperand keeps a tool from taking a file's name for an option.
func asOperand(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}

func classify(files []string) ([]*input, error) {
	if len(files) == 0 {
		return nil, errors.New("there is no file to run")
	}
	var inputs []*input
	for _, path := range files {
		in, err := classifyFile(path)
		if err != nil {
			return nil, err
		}
		if in.kind == executableFile && len(files) > 1 {
			return nil, fmt.Errorf("%s is an executable, so must be the only file; the program's own arguments go after --", path)
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func classifyFile(path string) (*input, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name the files in it", path)
	}
	in := &input{path: asOperand(path), object: asOperand(path)}
	switch extension := filepath.Ext(path); {
	case strings.EqualFold(extension, ".c"):
		in.kind = cSource
	case extension == ".s", extension == ".S":
		in.kind = gasSource
	case strings.EqualFold(extension, ".asm"), extension == ".nasm":
		in.kind = nasmSource
	case extension == ".a":
		in.kind = archiveFile
	default:
		return in, in.classifyELF()
	}
	return in, nil
}

func (in *input) classifyELF() error {
	file, err := elf.Open(in.path)
	if errors.Is(err, os.ErrPermission) {
		return err
	} else if err != nil {
		return fmt.Errorf("%s is not a .c, .s, .S, .asm or .a file, nor an ELF object or executable", in.path)
	}
	defer file.Close()
	for _, c := range cpus {
		if c.machine == file.Machine && c.class == file.Class && c.data == file.Data {
			in.target = c.target
		}
	}
	if in.target == "" {
		return fmt.Errorf("%s is for %v (%v), and only programs for %s can be run", in.path, file.Machine, file.Class, runnable())
	}
	flags, _ := file.DynValue(elf.DT_FLAGS_1) // a file without them is no PIE
	switch {
	case file.Type == elf.ET_REL:
		in.kind = objectFile
	case file.Type == elf.ET_DYN && file.Section(".interp") == nil && (len(flags) == 0 || flags[0]&uint64(elf.DF_1_PIE) == 0):
		in.kind = sharedLibrary
	default:
		in.kind = executableFile
	}
	return nil
}

func (p *Program) build(ctx context.Context, o Options, inputs []*input) (_ []piece, err error) {
	if runtime.GOOS != "linux" && p.Arch.CPU != abi.Epiphany {
		return nil, toolchain.ErrNeedsLinux
	}
	if o.CC == nil {
		if o.CC, err = p.tools.CC(); err != nil {
			return nil, err
		}
	}
	if p.folder, err = os.MkdirTemp("", "callframe-"); err != nil {
		return nil, err
	}
	// Every file is compiled to the end, so that the error is always the first file's.
	errs := make([]error, len(inputs)+1)
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	var sources []string
	for _, in := range inputs {
		if in.kind == cSource {
			sources = append(sources, in.path)
		}
	}
	group.Go(func() error {
		errs[len(inputs)] = p.readDeclarations(ctx, o, sources)
		return nil
	})
	for i, in := range inputs {
		if in.kind <= nasmSource {
			in.object = filepath.Join(p.folder, strconv.Itoa(i)+"-"+filepath.Base(in.path)+".o")
			group.Go(func() error {
				errs[i] = p.compile(ctx, o, in)
				return nil
			})
		}
	}
	_ = group.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	for _, in := range inputs {
		p.Warnings += in.said
	}
	return p.link(ctx, o, inputs)
}

// run runs a tool with its own temporary files among ours, since one that is
// killed cannot remove them. It returns the tool's warnings.
func (p *Program) run(ctx context.Context, tool toolchain.Command) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolchain.DefaultTimeout)
	defer cancel()
	var said bytes.Buffer
	cmd := tool.Cmd(ctx)
	cmd.Env = append(os.Environ(), "TMPDIR="+p.folder)
	cmd.Stdout, cmd.Stderr = &said, &said
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", &toolchain.RunError{Command: tool, Stderr: said.String(), Err: err}
	}
	return said.String(), nil
}

// positionFlags leave position-independent code out unless it is asked for: it
// hides the convention behind GOT set-up, and much hand-written code cannot be
// linked that way.
func (p *Program) positionFlags(o Options, flag string) []string {
	chosen := slices.ContainsFunc(o.CFlags, func(f string) bool { return f == "-pie" || f == "-static-pie" })
	if chosen || p.Arch.CPU == abi.Epiphany {
		return nil
	}
	return []string{flag}
}

// compileFlags are the flags with those that only the linker takes left out.
func compileFlags(flags []string) []string {
	var kept []string
	for i := 0; i < len(flags); i++ {
		switch f := flags[i]; {
		case f == "-l", f == "-L", f == "-Xlinker":
			i++
		case strings.HasPrefix(f, "-l"), strings.HasPrefix(f, "-L"), strings.HasPrefix(f, "-Wl,"), strings.HasPrefix(f, "-fuse-ld"),
			f == "-pie", f == "-no-pie", f == "-static-pie":
		default:
			kept = append(kept, f)
		}
	}
	return kept
}

// flagValues returns the arguments of every use of a flag such as -I.
func flagValues(flags []string, name string) []string {
	var values []string
	for i, f := range flags {
		if f == name && i+1 < len(flags) {
			values = append(values, flags[i+1])
		} else if value, ok := strings.CutPrefix(f, name); ok {
			values = append(values, value)
		}
	}
	return values
}

func (p *Program) compiler(o Options) toolchain.Command {
	cc := o.CC.With("-g").With(p.positionFlags(o, "-fno-pie")...)
	if p.Arch.CPU == abi.Epiphany {
		cc = cc.With("-ffreestanding")
	}
	return cc.With(compileFlags(o.CFlags)...)
}

func (p *Program) compile(ctx context.Context, o Options, in *input) (err error) {
	tool := p.compiler(o).With("-c")
	source := in.path
	if in.kind == cSource {
		tool = tool.With("-x", "c")
	} else {
		tool = tool.With("-I", filepath.Dir(in.path))
		if source, err = in.asUTF8(); err != nil {
			return err
		}
	}
	if in.kind == gasSource && p.Arch.CPU == abi.Epiphany {
		tool = tool.With("-Wa,-g") // this GCC does not pass its own -g on
	}
	if in.kind == nasmSource {
		if tool, err = p.tools.NASM(); err != nil {
			return err
		}
		tool = tool.With("-g", "-F", "dwarf")
		for _, folder := range append(flagValues(o.CFlags, "-I"), filepath.Dir(in.path)) {
			tool = tool.With("-I", folder+"/")
		}
		for _, definition := range flagValues(o.CFlags, "-D") {
			tool = tool.With("-D" + definition)
		}
	}
	tool = tool.With(source, "-o", in.object)
	in.said, err = p.run(ctx, tool)
	if p.Arch.CPU == abi.Epiphany && err != nil && strings.Contains(err.Error(), "unrecognizable insn") && len(flagValues(o.CFlags, "-O")) == 0 {
		in.said, err = p.run(ctx, tool.With("-Og"))
		in.said += in.path + ": compiled with -Og, because this GCC crashes at -O0 on multiplication, division and floats\n"
	}
	return err
}

// asUTF8 returns the path of an assembly file or, if an editor has saved it with
// a byte-order mark, which no assembler reads, that of a plain copy.
func (in *input) asUTF8() (string, error) {
	data, err := os.ReadFile(in.path)
	if err != nil {
		return "", err
	}
	plain, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || len(plain) == len(data) {
		return in.path, err
	}
	marker := "# 1 " + strconv.Quote(in.path) + "\n"
	if in.kind == nasmSource {
		marker = "%line 0+1 " + in.path + "\n"
	}
	copied := in.object + filepath.Ext(in.path)
	return copied, os.WriteFile(copied, append([]byte(marker), plain...), 0o600)
}

func (p *Program) link(ctx context.Context, o Options, inputs []*input) ([]piece, error) {
	p.Executable = filepath.Join(p.folder, "program")
	mapFile := filepath.Join(p.folder, "map")
	cc := o.CC.With(p.positionFlags(o, "-no-pie")...).With("-o", p.Executable, "-Xlinker", "-Map="+mapFile)
	ownStart := false
	var libraries []string
	for _, in := range inputs {
		switch in.kind {
		case sharedLibrary:
			path, err := filepath.Abs(in.path)
			if err != nil {
				return nil, err
			}
			libraries = append(libraries, path, "-Xlinker", "-rpath="+filepath.Dir(path))
		case archiveFile:
			libraries = append(libraries, in.path)
		default:
			cc = cc.With(in.object)
			ownStart = ownStart || definesStart(in.object)
		}
	}
	runtimeFlags, err := p.runtimeFlags(ownStart)
	if err != nil {
		return nil, err
	}
	// Its warnings are dropped: nearly all are about assembly that lacks a GNU-stack note.
	if _, err := p.run(ctx, cc.With(libraries...).With(o.CFlags...).With(runtimeFlags...)); err != nil {
		if failed := (*toolchain.RunError)(nil); errors.As(err, &failed) {
			failed.Stderr = strings.Join(slices.DeleteFunc(strings.SplitAfter(failed.Stderr, "\n"), func(line string) bool {
				return strings.Contains(line, "missing .note.GNU-stack") || strings.Contains(line, "NOTE: This behaviour is deprecated")
			}), "")
		}
		return nil, err
	}
	text, err := os.ReadFile(mapFile)
	if err != nil {
		return nil, fmt.Errorf("nothing was linked; do the flags hold -c, -S or -E? (%w)", err)
	}
	return readLinkMap(string(text), inputs, p.folder), nil
}

func (p *Program) runtimeFlags(ownStart bool) ([]string, error) {
	if p.Arch.CPU == abi.Epiphany {
		if ownStart {
			return epiphany.LinkFlags(), nil
		}
		source := filepath.Join(p.folder, "runtime.s")
		return append([]string{source}, epiphany.LinkFlags()...), os.WriteFile(source, []byte(epiphany.Runtime), 0o600)
	}
	flags := []string{"-Wl,--as-needed", "-lm"}
	if ownStart {
		flags = append(flags, "-nostartfiles")
	}
	return flags, nil
}

func definesStart(object string) bool {
	file, err := elf.Open(object)
	if err != nil {
		return false // the linker will say what is wrong
	}
	defer file.Close()
	symbols, _ := file.Symbols() // it may have none
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		return s.Name == "_start" && s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) == elf.STB_GLOBAL
	})
}

// A piece is code that one object file gave to the executable.
type piece struct {
	start, end uint64
	unit       string
	from       *input // nil if the file is not one of those given
}

// readLinkMap finds the input sections in a map from GNU ld. Their lines end
// "ADDRESS SIZE FILE", after the section's name or, if that is long, below it.
func readLinkMap(text string, inputs []*input, folder string) []piece {
	_, text, _ = strings.Cut(text, "\n.") // the first output section
	var pieces []piece
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, ".debug") || strings.HasPrefix(line, ".comment") {
			break // the rest is not loaded
		}
		_, rest, _ := strings.Cut(line, " 0x")
		address, rest, _ := strings.Cut(rest, " ")
		size, file, _ := strings.Cut(strings.TrimSpace(rest), " ")
		start, err1 := strconv.ParseUint(address, 16, 64)
		length, err2 := strconv.ParseUint(size, 0, 64)
		if err1 != nil || err2 != nil || length == 0 || file == "" {
			continue
		}
		found := piece{start: start, end: start + length, unit: file}
		for _, in := range inputs {
			if file == in.object {
				found.unit, found.from = in.path, in
			} else if strings.HasPrefix(file, in.object+"(") {
				found.from = in
			}
		}
		if found.from == nil && strings.HasPrefix(file, folder) && strings.Contains(file, "ltrans") {
			found.from = &input{kind: cSource} // link-time optimisation
		}
		pieces = append(pieces, found)
	}
	return pieces
}
