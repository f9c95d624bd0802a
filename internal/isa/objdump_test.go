package isa

import (
	"debug/elf"
	"encoding/hex"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
)

var wholeLibraries = flag.Bool("whole-libraries", false, "compare every instruction of each library, not a sample")

const sampleSize = 32 << 10

func textStart(t *testing.T, path string) uint64 {
	t.Helper()
	file, err := elf.Open(path)
	tooltest.Check(t, err)
	defer file.Close()
	return file.Section(".text").Addr
}

// A listed instruction is one line of objdump's output.
type listed struct {
	addr uint64
	code []byte
	text string
}

func parseListing(listing string) []listed {
	var all []listed
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSpace(line), "\t", 3)
		addr, err := strconv.ParseUint(strings.TrimSuffix(fields[0], ":"), 16, 64)
		if len(fields) < 3 || err != nil {
			continue
		}
		var code []byte
		for group := range strings.FieldsSeq(fields[1]) {
			word, _ := hex.DecodeString(group)
			slices.Reverse(word) // objdump prints little-endian words as numbers
			code = append(code, word...)
		}
		all = append(all, listed{addr, code, fields[2]})
	}
	return all
}

func (want listed) compare(t *testing.T, in *Inst) {
	t.Helper()
	if in.Len != len(want.code) {
		t.Fatalf("%s has %d bytes, not %d", want.text, len(want.code), in.Len)
	}
	if in.Target != 0 && !strings.Contains(want.text, strconv.FormatUint(in.Target, 16)) {
		t.Fatalf("%s does not go to %#x", want.text, in.Target)
	}
	before, _, sized := strings.Cut(want.text, " PTR ")
	if !sized {
		return
	}
	sizes := map[string]int{"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "OWORD": 16, "XMMWORD": 16, "YMMWORD": 32, "ZMMWORD": 64}
	size := sizes[before[strings.LastIndexAny(before, " ,")+1:]]
	for _, f := range in.Flows {
		if f.Dst.Mem != nil && f.Dst.Size != size || slices.ContainsFunc(f.Src, func(l Loc) bool { return l.Mem != nil && l.Size > size }) {
			t.Errorf("%s has a memory operand of another size: %+v", want.text, f)
		}
	}
}

func TestLibrariesAgreeWithObjdump(t *testing.T) {
	for _, tt := range []struct {
		target, library string
		arch            abi.Arch
	}{
		{"x86_64-linux-gnu", "libc.so.6", abi.AMD64},
		{"x86_64-linux-gnu", "libgmp.so", abi.AMD64},
		{"i686-linux-gnu", "libm.so.6", abi.I386},
		{"i686-linux-gnu", "libc.so.6", abi.I386},
		{"powerpc-linux-gnu", "libc.so.6", abi.PowerPC},
		{"aarch64-linux-gnu", "libc.so.6", abi.AArch64},
	} {
		t.Run(tt.target+"/"+tt.library, func(t *testing.T) {
			tools := toolchain.For(tt.target)
			path := strings.TrimSpace(tooltest.Output(t, tooltest.Need(t, tools.GCC), "-print-file-name="+tt.library))
			tooltest.File(t, path, "libgmp-dev") // the C libraries come with the compilers
			objdump := tooltest.Need(t, func() (toolchain.Command, error) { return tools.Binutil("objdump") })
			objdump = objdump.With("-d", "-j", ".text", "--insn-width=16", path)
			if tt.arch <= abi.AMD64 {
				objdump = objdump.With("-Mintel") // which spells out the size of each memory operand
			}
			if !*wholeLibraries {
				objdump = objdump.With(fmt.Sprint("--stop-address=", textStart(t, path)+sampleSize))
			}
			all := parseListing(tooltest.Output(t, objdump))
			all = all[:max(len(all)-MaxLen, 0)] // a sample may end inside an instruction
			unknown := map[string]int{}
			total := 0
			for _, want := range all {
				if strings.Contains(want.text, "(bad)") || want.code[0] == 0x9b && tt.arch <= abi.AMD64 {
					continue // objdump joins fwait to what follows
				}
				in, err := Decode(tt.arch, append(want.code, 0x90, 0x90), want.addr)
				if err != nil || in.Unknown {
					unknown[strings.Fields(want.text)[0]]++
					total++
					continue
				}
				want.compare(t, in)
			}
			t.Logf("%d of %d instructions are unknown: %v", total, len(all), unknown)
			if len(all) < 1000 || total*200 > len(all) {
				t.Errorf("more than 0.5%% of %d instructions are unknown", len(all))
			}
		})
	}
}
