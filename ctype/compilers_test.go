package ctype_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/siggen"
	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
)

var signatures = flag.Int("signatures", 150, "how many signatures' types to lay out for each compiler")

// TestLayoutsMatchCompilers has each compiler write sizes, alignments and
// offsets into an object file, and each bit-field with all its bits set.
func TestLayoutsMatchCompilers(t *testing.T) {
	for _, reference := range abi.Targets() {
		for _, target := range []*abi.Target{reference, reference.Other()} {
			if target == nil {
				continue
			}
			t.Run(target.Name+"/"+string(target.Compiler), func(t *testing.T) {
				t.Parallel()
				compareLayouts(t, target)
			})
		}
	}
}

// A fact is some bytes that the compiler must write after a marker.
type fact struct {
	what, definitions string
	want              []byte
}

const markerSize = 128 // no generated type is more aligned

func compareLayouts(t *testing.T, target *abi.Target) {
	find := toolchain.For(target.Name).GCC
	if target.Compiler == abi.Clang {
		find = toolchain.For(target.Name).Clang
	}
	cc := tooltest.Need(t, find)
	if target.Arch == abi.I386 {
		cc = cc.With("-msse2")
	}
	m := target.Model
	source := bytes.NewBufferString(siggen.Prelude)
	var facts []fact
	for i := range *signatures {
		options := siggen.Options{Model: m, Prefix: fmt.Sprintf("t%d_", i), Omit: siggen.Float16s | siggen.Float128s | siggen.WideVectors}
		s := siggen.Generate(options, 1, i)
		source.WriteString(s.Definitions())
		expect := func(what, declaration, value string, want []byte) {
			fmt.Fprintf(source, "const struct { char marker[%d]; %s; } fact%d = {\"fact %[3]d.\", %s};\n", markerSize, declaration, len(facts), value)
			facts = append(facts, fact{what, s.Definitions(), want})
		}
		for record := range s.Types() {
			if record.Kind().IsRecord() && !strings.Contains(record.String(), "va_list") {
				expectLayout(m, record, expect)
			}
		}
	}
	dir := t.TempDir()
	input, output := filepath.Join(dir, "facts.c"), filepath.Join(dir, "facts.o")
	if err := os.WriteFile(input, source.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	tooltest.Output(t, cc, "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", "-Wno-incompatible-ms-struct", "-ffreestanding", "-c", input, "-o", output)
	object, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	checkFacts(t, facts, object)
}

func expectLayout(m *ctype.Model, record *ctype.Type, expect func(what, declaration, value string, want []byte)) {
	layout, _ := m.Layout(record)
	number := func(expression string, n int64) {
		expect(expression, "unsigned char n[2]", fmt.Sprintf("{%s %% 256, %[1]s / 256}", expression), []byte{byte(n), byte(n >> 8)})
	}
	number(fmt.Sprintf("sizeof(%s)", record), layout.Size)
	number(fmt.Sprintf("__builtin_offsetof(struct { char c; %s; }, x)", record.Declare("x")), alignmentInStruct(m, record))
	for _, member := range layout.Members {
		switch {
		case member.Name == "":
		case !member.BitField:
			number(fmt.Sprintf("__builtin_offsetof(%s, %s)", record, member.Name), member.Offset)
		default:
			want := make([]byte, layout.Size)
			for bit := member.Bit; bit < member.Bit+member.Bits; bit++ {
				shift := bit % 8
				if m.BigEndian {
					shift = 7 - shift
				}
				want[member.Offset+int64(bit/8)] |= 1 << shift
			}
			expect(fmt.Sprintf("the bits of %s in %s", member.Name, record), record.Declare("x"), fmt.Sprintf("{.%s = -1}", member.Name), want)
		}
	}
}

func alignmentInStruct(m *ctype.Model, t *ctype.Type) int64 {
	layout, _ := m.Layout(ctype.StructOf("", ctype.Field{Name: "c", Type: ctype.Char}, ctype.Field{Name: "x", Type: t}))
	return layout.Members[1].Offset
}

func checkFacts(t *testing.T, facts []fact, object []byte) {
	var wrong []string
	found := 0
	for rest := object; ; found++ {
		var ok bool
		if _, rest, ok = bytes.Cut(rest, []byte("fact ")); !ok {
			break
		}
		var n int
		if _, err := fmt.Sscanf(string(rest[:16]), "%d.", &n); err != nil {
			t.Fatal(err)
		}
		f := facts[n]
		if got := rest[markerSize-len("fact "):][:len(f.want)]; !bytes.Equal(got, f.want) {
			wrong = append(wrong, fmt.Sprintf("%s\nmodel    %x\ncompiler %x\n%s", f.what, f.want, got, f.definitions))
		}
	}
	if found != len(facts) || found == 0 {
		t.Fatalf("found %d of %d facts in the object file", found, len(facts))
	}
	slices.SortFunc(wrong, func(a, b string) int { return len(a) - len(b) })
	for _, text := range wrong[:min(3, len(wrong))] {
		t.Errorf("one of %d: %s", len(wrong), text)
	}
}
