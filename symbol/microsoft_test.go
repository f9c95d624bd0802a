package symbol_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
	"github.com/callframe-abi/callframe/symbol"
)

// pipe returns what a command prints for these lines. Its status is of no
// account: llvm-undname fails if it refuses the last name.
func pipe(t *testing.T, command toolchain.Command, lines []string) string {
	t.Helper()
	cmd := command.Cmd(t.Context())
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	out, err := cmd.Output()
	if len(out) == 0 {
		t.Fatalf("%s printed nothing: %v", command, err)
	}
	return string(out)
}

// namesIn returns the distinct symbols of files that start with prefix.
func namesIn(t *testing.T, prefix string, arguments ...string) []string {
	t.Helper()
	names := strings.Fields(tooltest.Output(t, tooltest.LLVM(t, "llvm-nm").With("-j", "-p"), arguments...))
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(names)
	return slices.Compact(names)
}

// matchUndname requires llvm-undname's text for each name that it reads. It
// returns how many those were, and the names that only this package reads.
func matchUndname(t *testing.T, names []string) (matched int, onlyOurs []string) {
	t.Helper()
	answers := strings.Split(pipe(t, tooltest.LLVM(t, "llvm-undname"), names), "\n\n")
	for i, name := range names {
		_, want, known := strings.Cut(answers[i], "\n")
		switch s, err := symbol.Read(name, nil); {
		case !known && err == nil:
			onlyOurs = append(onlyOurs, name)
		case !known:
		case err != nil:
			t.Errorf("%s: %v\nwant %s", name, err, want)
		case s.Declaration != want:
			t.Errorf("%s\ngot  %s\nwant %s", name, s.Declaration, want)
		default:
			matched++
		}
	}
	return matched, onlyOurs
}

func TestImportLibraries(t *testing.T) {
	var libraries []string
	for cpu, pkg := range map[string]string{"i686": "mingw-w64-i686-dev", "x86_64": "mingw-w64-x86-64-dev"} {
		folder := "/usr/" + cpu + "-w64-mingw32/lib"
		tooltest.File(t, folder+"/libmsvcp60.a", pkg)
		found, err := filepath.Glob(folder + "/*.a")
		if err != nil {
			t.Fatal(err)
		}
		libraries = append(libraries, found...)
	}
	names := namesIn(t, "?", libraries...)
	matched, onlyOurs := matchUndname(t, names)
	if matched < 10000 || len(onlyOurs) > 0 {
		t.Errorf("%d names matched; llvm-undname refuses %q", matched, onlyOurs)
	}
	t.Logf("%d of %d names give llvm-undname's text", matched, len(names))
}

func TestNamesThatClangWrites(t *testing.T) {
	for _, target := range []string{"i686-windows-msvc", "x86_64-windows-msvc"} {
		object := filepath.Join(t.TempDir(), "names.obj")
		tooltest.Output(t, tooltest.Need(t, toolchain.For(target).Clang), "-std=c++20", "-w", "-c", "testdata/names.cpp", "-o", object)
		names := namesIn(t, "?", object)
		matched, onlyOurs := matchUndname(t, names)
		if matched < 200 || matched+len(onlyOurs) != len(names) {
			t.Errorf("%s: of %d names, %d matched and %d more were read", target, len(names), matched, len(onlyOurs))
		}
	}
}

// These need no tool. The texts are llvm-undname 22's.
func TestMicrosoftText(t *testing.T) {
	for _, tt := range [][2]string{
		{"?x@@3PEIFAHEA", "int __unaligned *__restrict x"},
		{"?x@@3Q6GP6IHD@ZH@ZA", "int (__fastcall * (__stdcall *const x)(int))(char)"},
		{"?x@@3P8K@@BEHH@ZQ1@", "int (__thiscall K::*x)(int) const"},
		{"?x@?1??f@@9@4HA", "int `extern \"C\" f'::`2'::x"},
		{"?f@@YAAAY01PAHD@Z", "int *(& __cdecl f(char))[2]"},
		{"?f@@YAXP6AXX_E@Z", "void __cdecl f(void (__cdecl *)(void) noexcept)"},
		{"?f@@YA?A?<auto>@@XZ", "<auto> __cdecl f(void)"},
		{"?f@@YCXXZ", "void __pascal f(void)"},
		{"?f@K@@QEIFHDAXXZ", "public: void __cdecl K::f(void) const volatile __restrict __unaligned &&"},
		{"?f@K@@G3AEXXZ", "[thunk]: private: void __thiscall K::f`adjustor{4}'(void)"},
		{"?f@K@@$R4BA@7PPPPPPPM@3AEXXZ", "[thunk]: public: virtual void __thiscall K::f`vtordispex{16, 8, -4, 4}'(void)"},
		{"??_9K@@$B7AA", "[thunk]: __cdecl K::`vcall'{8, {flat}}"},
		{"??_7K@@6BA@@B@@@", "const K::`vftable'{for `A's `B'}"},
		{"??_SK@@6B@", "const K::`local vftable'"},
		{"??_R1A@?0A@EA@K@@8", "K::`RTTI Base Class Descriptor at (0, -1, 0, 64)'"},
		{".?AUK@@", "struct K `RTTI Type Descriptor Name'"},
		{"??_C@_15ABCD@?$AAa?$AAb?$AA?$AA@", "L\"ab\""},
		{"??_B?1??f@@YAXXZ@51", "`void __cdecl f(void)'::`2'::`local static guard'{2}"},
		{"??__J?1??f@@YAXXZ@51", "`void __cdecl f(void)'::`2'::`local static thread guard'{2}"},
		{"??__E?x@K@@2HA@@YAXXZ", "void __cdecl `dynamic initializer for `public: static int K::x''(void)"},
		{"??@a6a285da2eea70dba6b578022be61d81@", "??@a6a285da2eea70dba6b578022be61d81@"},
		{"??$?0H@?$K@D@@QAE@H@Z", "public: __thiscall K<char>::K<char><int>(int)"},
		{"??$f@$J?g@K@@QAEXXZA@3?0@@YAXXZ", "void __cdecl f<{public: void __thiscall K::g(void), 0, 4, -1}>(void)"},
		{"??$f@H$$ZD$S$$$V@@YAXXZ", "void __cdecl f<int, char>(void)"},
		{"??$f@H@n@@YAXU0@@Z", "void __cdecl n::f<int>(struct n)"},
		{"?f@@YAXPAUa_@@PAV?$A@H@@@Z", "void __cdecl f(struct a_*, class A<int> *)"},
	} {
		if s, err := symbol.Read(tt[0], nil); err != nil || s.Declaration != tt[1] {
			t.Errorf("%s\ngot  %v, %v\nwant %s", tt[0], s, err, tt[1])
		}
	}
}
